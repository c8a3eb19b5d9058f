package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

const consumersDir = ".hoodie/.consumers"

func consumerKey(name string) (string, error) {
	const longest = 200 // of a file's name
	escaped := url.QueryEscape(name)
	if name == "" || len(escaped) > longest || !utf8.ValidString(name) {
		return "", errs.New(errs.Invalid, "a consumer's name must be text of 1 to %d bytes, once URL-encoded", longest)
	}
	return consumersDir + "/" + escaped + ".json", nil
}

func (t *Table) readConsumer(ctx context.Context, key string) (c timeline.Consumer, _ error) {
	text, err := t.Loc.Read(ctx, key)
	if err != nil {
		return c, err
	}
	if err = json.Unmarshal(text, &c); err == nil && c.Holds != "" {
		_, err = timeline.ParseTime(c.Holds, time.UTC)
	}
	if err != nil {
		return c, errs.CorruptFile(key, err)
	}
	return c, nil
}

// Consumer fails with NotFound if there is none of that name.
func (t *Table) Consumer(ctx context.Context, name string) (timeline.Consumer, error) {
	key, err := consumerKey(name)
	if err != nil {
		return timeline.Consumer{}, err
	}
	return t.readConsumer(ctx, key)
}

// Consumers returns all of them by name, the expired too.
func (t *Table) Consumers(ctx context.Context) (all []timeline.Consumer, _ error) {
	entries, err := t.Loc.List(ctx, consumersDir, storage.ListOptions{KeysOnly: true})
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Key, ".json") {
			continue
		}
		if c, err := t.readConsumer(ctx, entry.Key); err == nil {
			all = append(all, c)
		} else if !errors.Is(err, errs.NotFound) {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b timeline.Consumer) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// SaveConsumer records a consumer.
func (t *Table) SaveConsumer(ctx context.Context, c timeline.Consumer) error {
	key, err := consumerKey(c.Name)
	if err != nil {
		return err
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return t.Loc.Put(ctx, key, text, storage.PutOptions{})
}

// DropConsumer forgets a consumer.
func (t *Table) DropConsumer(ctx context.Context, name string) error {
	key, err := consumerKey(name)
	if err != nil {
		return err
	}
	if _, err := t.Loc.Stat(ctx, key); errors.Is(err, errs.NotFound) {
		return errs.New(errs.NotFound, "the table has no consumer %q", name)
	}
	return t.Loc.Delete(ctx, key)
}
