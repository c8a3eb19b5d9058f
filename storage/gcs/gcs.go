// Package gcs opens tables on Google Cloud Storage:
//
//	loc, err := storage.Open(ctx, "gs://bucket/orders", gcs.Opener{})
//
// A URL can have these options, which override the [Opener] and the environment:
//
//	endpoint=http://host:4443  a server other than Google's
//	anonymous=true             send no credentials
package gcs

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// Opener opens gs URLs. Its zero value uses Application Default Credentials or,
// if STORAGE_EMULATOR_HOST is set, that server and no credentials.
type Opener struct {
	// Endpoint is the URL of a server other than Google's.
	Endpoint string
	// Credentials authorize the requests. They are asked for a token before each, so should cache it.
	Credentials auth.TokenProvider
}

// Schemes implements [storage.Opener].
func (Opener) Schemes() []string { return []string{"gs"} }

// Open implements [storage.Opener]. The location's driver is a [storage.Swapper].
func (o Opener) Open(ctx context.Context, u *url.URL) (storage.Location, error) {
	root, query, err := paths.Parse(u, "endpoint", "anonymous")
	if err != nil {
		return storage.Location{}, err
	}
	bucket, err := paths.Bucket(u)
	if err != nil {
		return storage.Location{}, err
	}
	api, err := o.connect(ctx, query)
	if err != nil {
		return storage.Location{}, err
	}
	return storage.Location{Driver: storage.OnCloud(&store{api, bucket}, root), URI: paths.URI(u.Scheme, bucket, root)}, nil
}

func (o Opener) connect(ctx context.Context, query url.Values) (*client, error) {
	anonymous, err := paths.Flag(query, "anonymous", false)
	if err != nil {
		return nil, err
	}
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	endpoint := cmp.Or(query.Get("endpoint"), o.Endpoint, emulator, "https://storage.googleapis.com")
	if err := paths.CheckEndpoint(endpoint); err != nil {
		return nil, err
	}
	tokens := o.Credentials
	if anonymous {
		tokens = nil
	} else if tokens == nil && endpoint != emulator {
		tokens, err = credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/devstorage.read_write"}})
	}
	// Later, credentials that are refused would pass for a network failure, and be tried again.
	if err == nil && tokens != nil {
		_, err = tokens.Token(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("finding Google credentials: %w", err)
	}
	return &client{http: object.NewClient(nil), endpoint: strings.TrimSuffix(endpoint, "/"), tokens: tokens}, nil
}
