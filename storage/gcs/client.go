package gcs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"cloud.google.com/go/auth"

	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// client makes single requests of the JSON API. Google's own links a gRPC
// stack and metrics exporters, and cannot leave the retries of an upload to its caller.
type client struct {
	http     *http.Client
	endpoint string
	tokens   auth.TokenProvider // nil for none
}

func (c *client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

type request struct {
	method, url string
	header      map[string]string // empty values are left out
	body        []byte
}

// send returns a reply whose body the caller must close.
func (c *client) send(ctx context.Context, r request) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, object.NetworkError(err)
	}
	for name, value := range r.header {
		if value != "" {
			out.Header.Set(name, value)
		}
	}
	if c.tokens != nil {
		token, err := c.tokens.Token(ctx)
		if err != nil {
			return nil, retry.Transient(fmt.Errorf("renewing Google credentials: %w", err))
		}
		out.Header.Set("Authorization", "Bearer "+token.Value)
	}
	reply, err := c.http.Do(out)
	if err != nil {
		return nil, object.NetworkError(err)
	}
	// To an upload, 308 means that the server awaits more.
	if reply.StatusCode/100 == 2 || reply.StatusCode == http.StatusPermanentRedirect && r.method == http.MethodPut {
		return reply, nil
	}
	var refusal struct {
		Error struct{ Errors [1]struct{ Reason string } }
	}
	_ = decode(reply, &refusal) // the status is enough
	return nil, object.StatusError(reply.StatusCode, refusal.Error.Errors[0].Reason)
}

// call is like send, but consumes the body, and decodes it unless result is nil.
func (c *client) call(ctx context.Context, r request, result any) (*http.Response, error) {
	reply, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	return reply, decode(reply, result)
}

func decode(reply *http.Response, result any) error {
	defer reply.Body.Close() //nolint:errcheck // the bytes are in hand
	body, err := io.ReadAll(io.LimitReader(reply.Body, 32<<20))
	if err != nil {
		return retry.Transient(err)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(body, result)
}
