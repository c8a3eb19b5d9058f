package registry_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

const (
	v1     = `{"type":"record","name":"r","fields":[{"name":"id","type":"long"}]}`
	v2     = `{"type":"record","name":"r","fields":[{"name":"id","type":"long"},{"name":"note","type":["null","string"],"default":null}]}`
	secret = "s3/cr,e+t@"
)

// serve returns a registry that has v1 under id 1, and its URL with credentials.
func serve(t *testing.T) (*srfake.Registry, string) {
	fake := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("key:"+secret))))
	t.Cleanup(fake.Close)
	fake.SeedSchema("my orders", 1, 1, sr.Schema{Schema: v1})
	return fake, strings.Replace(fake.URL(), "://", "://key:"+secret+"@", 1)
}

func TestTextIsAskedForOnce(t *testing.T) {
	fake, url := serve(t)
	down := srfake.New()
	down.Close()
	client := testkit.Must(registry.New(down.URL() + ", " + strings.Replace(url, "+", "%2B", 1)))
	for range 2 {
		if text, err := client.Text(t.Context(), 1); text != v1 {
			t.Fatal(text, err)
		}
		fake.Reset()
	}
}

func TestProvidersFollowTheLatestVersionOrStayOnOne(t *testing.T) {
	fake, url := serve(t)
	providers := []source.SchemaProvider{
		testkit.Must(registry.New(url)).Latest("my orders"),
		testkit.Must(registry.Provider(url + "/subjects/my%20orders/versions/latest")),
		testkit.Must(registry.Provider(url + "/subjects/my%20orders/versions/1")),
	}
	for _, provide := range providers {
		if first, again := testkit.Must(provide(t.Context())), testkit.Must(provide(t.Context())); first != again || len(first.Fields()) != 1 {
			t.Errorf("got %v, then %v", first, again)
		}
	}
	fake.SeedSchema("my orders", 2, 2, sr.Schema{Schema: v2})
	for i, want := range []int{2, 2, 1} {
		if s := testkit.Must(providers[i](t.Context())); len(s.Fields()) != want {
			t.Errorf("provider %d gives %v", i, s)
		}
	}
}

func TestFailuresAreClassifiedAndKeepTheSecret(t *testing.T) {
	fake, url := serve(t)
	fake.SeedSchema("proto", 1, 5, sr.Schema{Schema: `syntax = "proto3";`, Type: sr.TypeProtobuf})
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/schemas/ids/6" {
			return false
		}
		http.Error(w, secret, http.StatusBadGateway)
		return true
	})
	down, downURL := serve(t)
	down.Close()
	for _, c := range []struct {
		url   string
		id    int
		class error
		text  string
	}{
		{url, 9, registry.ErrNoSchema, "404"},
		{url, 5, registry.ErrNoSchema, "PROTOBUF"},
		{url, 6, source.ErrUnavailable, "502"},
		{downURL, 1, source.ErrUnavailable, "refused"},
		{url + "/wrong", 1, nil, "404"},
		{strings.Replace(url, "key", "other", 1), 1, nil, "403"},
	} {
		_, err := testkit.Must(registry.New(c.url)).Text(t.Context(), c.id)
		if err == nil || !strings.Contains(err.Error(), c.text) || strings.Contains(err.Error(), "s3/") {
			t.Errorf("want %s, got %v", c.text, err)
		}
		for _, class := range []error{registry.ErrNoSchema, source.ErrUnavailable} {
			if errors.Is(err, class) != errors.Is(c.class, class) {
				t.Errorf("%v: want class %v", err, c.class)
			}
		}
	}
}

func TestMalformedURLsAreRefusedUnquoted(t *testing.T) {
	const version = "/subjects/s/versions/latest"
	for _, url := range []string{"key:hunter2@127.0.0.1" + version, "ftp://key:hunter2@127.0.0.1" + version, "http://key:hunter2" + version, "http://key:hunter2@127.0.0.1"} {
		if _, err := registry.Provider(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestUnframe(t *testing.T) {
	if id, payload, err := registry.Unframe([]byte("\x00\x00\x00\x01\x02row")); id != 258 || string(payload) != "row" || err != nil {
		t.Error(id, payload, err)
	}
	for _, message := range []string{"", "\x00\x00\x00\x01", `{"id":1}`} {
		if _, _, err := registry.Unframe([]byte(message)); err == nil {
			t.Errorf("%q passes for framed", message)
		}
	}
}
