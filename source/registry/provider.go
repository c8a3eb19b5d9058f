package registry

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

const latest = -1

var subjectVersion = regexp.MustCompile(`^(.+)/subjects/([^/]+)/versions/(latest|-1|\d{1,9})(?:/schema)?/?\s*$`)

// Provider returns the schema at a URL such as https://host/subjects/orders-value/versions/latest.
func Provider(subjectVersionURL string) (source.SchemaProvider, error) {
	match := subjectVersion.FindStringSubmatch(subjectVersionURL)
	if match == nil {
		return nil, errs.New(errs.Invalid, "the URL of a registry's schema must end in /subjects/SUBJECT/versions/latest, or in a version's number")
	}
	c, err := New(match[1])
	if err != nil {
		return nil, err
	}
	version, err := strconv.Atoi(match[3])
	if err != nil {
		version = latest
	}
	return c.provider(unescape(match[2]), version), nil
}

// Latest returns a provider of a subject's newest schema.
func (c *Client) Latest(subject string) source.SchemaProvider { return c.provider(subject, latest) }

// provider gives the same pointer for as long as the schema stays the same.
func (c *Client) provider(subject string, version int) source.SchemaProvider {
	var mu sync.Mutex
	var text string
	var parsed *schema.Schema
	return func(ctx context.Context) (*schema.Schema, error) {
		found, err := c.api.SchemaByVersion(ctx, subject, version)
		err = check(ctx, found.Schema, err)
		mu.Lock()
		defer mu.Unlock()
		if err == nil && (parsed == nil || text != found.Schema.Schema) {
			text = found.Schema.Schema
			parsed, err = schema.ParseAvro(text)
		}
		if err != nil {
			return nil, fmt.Errorf("the Schema Registry's subject %s: %w", subject, err)
		}
		return parsed, nil
	}
}
