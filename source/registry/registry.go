// Package registry reads Avro schemas from a Confluent-compatible Schema Registry.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

const requestTimeout = 30 * time.Second

// ErrNoSchema means that the registry answered, but has no Avro schema that can be used under an id or subject.
// A message that carries such an id is a bad record.
var ErrNoSchema = errors.New("no usable Avro schema")

// Client is a connection to a registry. It is safe for concurrent use.
type Client struct {
	api   *sr.Client
	texts sync.Map // by id
}

// New returns a client for a URL, or for a comma-separated list of one registry's URLs.
// Credentials may be given as user:password@, and appear in no error.
func New(url string) (*Client, error) {
	var bases []string
	options := []sr.ClientOpt{sr.HTTPClient(&http.Client{Timeout: requestTimeout}), sr.UserAgent("hudi-go")}
	for i, text := range splitURLs(url) {
		base, user, err := parseURL(text)
		if err != nil {
			return nil, fmt.Errorf("the Schema Registry's URL number %d: %w", i+1, err)
		}
		if user != nil {
			password, _ := user.Password()
			options = append(options, sr.BasicAuth(user.Username(), password))
		}
		bases = append(bases, base)
	}
	api, err := sr.NewClient(append(options, sr.URLs(bases...))...)
	if err != nil {
		return nil, err
	}
	return &Client{api: api}, nil
}

// splitURLs cuts only at a comma before a scheme, since a password may hold one too.
func splitURLs(list string) (urls []string) {
	for piece := range strings.SplitSeq(list, ",") {
		if len(urls) == 0 || strings.Contains(piece, "://") {
			urls = append(urls, piece)
		} else {
			urls[len(urls)-1] += "," + piece
		}
	}
	return urls
}

// parseURL takes the credentials out first: users paste secrets that hold a slash, which a parser would take for a path.
func parseURL(text string) (base string, user *url.Userinfo, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		name, password, _ := strings.Cut(rest[:at], ":")
		user, rest = url.UserPassword(unescape(name), unescape(password)), rest[at+1:]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", nil, errs.New(errs.Invalid, "it must have the form http[s]://[user:password@]host[:port][/path]")
	}
	return u.String(), user, nil
}

// unescape decodes percent escapes, and leaves alone text in which a percent sign is not one.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Text returns the Avro schema that has an id. It asks the registry once, since an id never changes its meaning.
func (c *Client) Text(ctx context.Context, id int) (string, error) {
	if text, ok := c.texts.Load(id); ok {
		return text.(string), nil
	}
	found, err := c.api.SchemaByID(ctx, id)
	if err = check(ctx, found, err); err != nil {
		return "", fmt.Errorf("the Schema Registry's schema %d: %w", id, err)
	}
	c.texts.Store(id, found.Schema)
	return found.Schema, nil
}

// check classifies the outcome of a request for a schema.
func check(ctx context.Context, found sr.Schema, err error) error {
	refusal, answered := errors.AsType[*sr.ResponseError](err)
	_, unreached := errors.AsType[*url.Error](err)
	switch {
	case err == nil && found.Type != sr.TypeAvro:
		return fmt.Errorf("%w: its type is %v", ErrNoSchema, found.Type)
	case err == nil && len(found.References) > 0:
		return fmt.Errorf("%w: it refers to other subjects, which is not supported", ErrNoSchema)
	case err == nil, ctx.Err() != nil:
		return err
	case unreached:
		return fmt.Errorf("%w: %w", source.ErrUnavailable, err)
	case !answered:
		return err
	}
	// The body is left out, because a proxy's may echo the request's headers.
	status := fmt.Sprintf("%s answered %d %s", refusal.URL, refusal.StatusCode, http.StatusText(refusal.StatusCode))
	switch code := refusal.StatusCode; {
	case refusal.ErrorCode/100 == http.StatusNotFound: // a bare 404 means a wrong URL instead
		return fmt.Errorf("%w: %s", ErrNoSchema, status)
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return fmt.Errorf("%w: %s", source.ErrUnavailable, status)
	default:
		return errors.New(status)
	}
}
