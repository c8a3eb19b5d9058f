package storage

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

const pageSize = 1000

func (o *objects) List(ctx context.Context, dir string, options ListOptions) ([]Entry, error) {
	entries, err := o.list(ctx, dir, options.Descend)
	return slices.DeleteFunc(entries, isMarker), err
}

func isMarker(entry Entry) bool { return entry.Key == "" || strings.HasSuffix(entry.Key, "/") }

// list returns files and the markers of folders. It lists a tree in one pass,
// not folder by folder, and jumps over an unwanted folder in which a page ends.
func (o *objects) list(ctx context.Context, dir string, descend func(string) bool) (entries []Entry, err error) {
	if err := checkKey(dir); err != nil {
		return nil, err
	}
	if dir != "" {
		dir += "/"
	}
	tree := pruner{root: dir, descend: descend, answers: map[string]bool{}}
	query := object.Query{Prefix: o.prefix + dir, Shallow: descend == nil, Limit: pageSize}
	for {
		page, err := o.page(ctx, query)
		if err != nil {
			return nil, err
		}
		var unwanted string
		for _, info := range page.Objects {
			key, inside := strings.CutPrefix(info.Name, o.prefix)
			// A store that ignores After starts over.
			if unwanted = ""; inside && info.Name > query.After {
				if unwanted = tree.unwantedFolder(key); unwanted == "" {
					entries = append(entries, Entry{key, info.Size, info.Modified})
				}
			}
		}
		if query.Token = page.Next; query.Token == "" {
			return entries, nil
		}
		if end := o.prefix + unwanted + string(utf8.MaxRune); unwanted != "" && o.traits.CanSkip && end > query.After {
			query.After, query.Token = end, ""
		}
	}
}

func (o *objects) page(ctx context.Context, query object.Query) (page object.Page, err error) {
	err = retry.Do(ctx, 1<<20, func(ctx context.Context) (err error) {
		page, err = o.store.List(ctx, query)
		return err
	})
	if errors.Is(err, object.ErrAbsent) {
		err = object.ErrNoBucket
	} else if err == nil {
		o.bucketSeen.Store(true)
	}
	return page, blame("listing /"+query.Prefix, err)
}

// pruner asks about each folder beneath a root once, and not about those beneath one that was refused.
type pruner struct {
	root    string
	descend func(string) bool
	answers map[string]bool
}

// unwantedFolder returns the outermost refused folder that holds a key, with its slash; or nothing.
func (p pruner) unwantedFolder(key string) string {
	for i := len(p.root); i < len(key); i++ {
		if key[i] != '/' {
			continue
		}
		wanted, asked := p.answers[key[:i]]
		if !asked {
			wanted = p.descend != nil && p.descend(key[:i])
			p.answers[key[:i]] = wanted
		}
		if !wanted {
			return key[:i+1]
		}
	}
	return ""
}
