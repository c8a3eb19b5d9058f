package gcs

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/storage/internal/object"
)

type store struct {
	*client
	bucket string
}

func (s *store) Traits() object.Traits {
	return object.Traits{Identity: [3]string{"gcs", s.endpoint, s.bucket}, CanSkip: true}
}

// escape makes one segment of a path. Unlike url.PathEscape, it leaves no + or & for a server to misread.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func (s *store) objectsPath() string { return "/storage/v1/b/" + escape(s.bucket) + "/o" }

func (s *store) urlOf(name string) string { return s.endpoint + s.objectsPath() + "/" + escape(name) }

// resource is what the API says of an object.
type resource struct {
	Name       string
	Size       int64 `json:",string"`
	Updated    time.Time
	Generation string
	Metadata   map[string]string
}

func (r resource) info() object.Info {
	return object.Info{Name: r.Name, Size: r.Size, Modified: r.Updated, Version: r.Generation, Tag: r.Metadata[object.TagKey]}
}

func (s *store) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, object.Info, error) {
	reply, err := s.send(ctx, request{method: http.MethodGet, url: s.urlOf(name) + "?alt=media", header: map[string]string{"Range": object.Range(offset, length)}})
	if err != nil {
		return nil, object.Info{}, err
	}
	return reply.Body, object.Info{Size: reply.ContentLength, Version: reply.Header.Get("X-Goog-Generation")}, nil
}

func (s *store) Head(ctx context.Context, name string) (object.Info, error) {
	var found resource
	_, err := s.call(ctx, request{method: http.MethodGet, url: s.urlOf(name)}, &found)
	return found.info(), err
}

func (s *store) List(ctx context.Context, query object.Query) (page object.Page, err error) {
	params := url.Values{"prefix": {query.Prefix}, "maxResults": {strconv.Itoa(query.Limit)}, "fields": {"items(name,size,updated),nextPageToken"}}
	if query.Shallow {
		params.Set("delimiter", "/")
	}
	if query.After != "" {
		params.Set("startOffset", query.After)
	}
	if query.Token != "" {
		params.Set("pageToken", query.Token)
	}
	var found struct {
		Items         []resource
		NextPageToken string
	}
	_, err = s.call(ctx, request{method: http.MethodGet, url: s.endpoint + s.objectsPath() + "?" + params.Encode()}, &found)
	for _, item := range found.Items {
		page.Objects = append(page.Objects, item.info())
	}
	page.Next = found.NextPageToken
	return page, err
}

func (s *store) Delete(ctx context.Context, name string) error {
	_, err := s.call(ctx, request{method: http.MethodDelete, url: s.urlOf(name)}, nil)
	return err
}
