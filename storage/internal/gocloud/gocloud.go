// Package gocloud makes a caller's gocloud.dev bucket an object store, and corrects what its drivers get wrong.
package gocloud

import (
	"context"
	"errors"
	"io"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// Store implements [object.Store], without versions.
type Store struct {
	blobs  *blob.Bucket
	driver string // its package's name
}

// New wraps a bucket.
func New(b *blob.Bucket) *Store { return &Store{b, driverOf(reflect.ValueOf(b))} }

// driverOf looks at types, since As would need each cloud's SDK, and memblob offers nothing through it.
func driverOf(v reflect.Value) string {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return ""
	}
	if name := v.Type().String(); name == "blob.Bucket" || name == "driver.prefixedBucket" {
		return driverOf(v.Field(0))
	}
	if name, ok := strings.CutPrefix(v.Type().PkgPath(), "gocloud.dev/blob/"); ok {
		return name
	}
	return ""
}

// Traits implements [object.Store].
func (s *Store) Traits() object.Traits {
	traits := object.Traits{Identity: s.blobs, InMemory: s.driver == "memblob"}
	switch s.driver {
	case "fileblob":
		traits.Unwritable = errs.New(errs.Unsupported, "a fileblob bucket cannot be written safely: use storage.Dir for a local folder")
	case "azureblob":
		traits.Unwritable = errs.New(errs.Unsupported, "an azureblob bucket cannot be written safely, since it changes names: use storage.Open with azure.Opener")
	}
	return traits
}

// escaped matches the names that each driver would store under another name than Java does.
var escaped = map[string]*regexp.Regexp{
	"s3blob":    regexp.MustCompile(`[\x00-\x1f]|\.\./`),
	"gcsblob":   regexp.MustCompile(`[\r\n]|\.\./`),
	"azureblob": regexp.MustCompile(`[\x00-\x1f\x7f"#%?\\]|\.\./`),
}

func (s *Store) check(name string) error {
	if pattern := escaped[s.driver]; pattern != nil && pattern.MatchString(name) {
		return errs.New(errs.Unsupported, "%s would change the name %q: use storage.Open with the opener for this store", s.driver, name)
	}
	return nil
}

// classify looks beneath gocloud's code, which is NotFound also for a GCS 403, an Azure DNS failure and an archived S3 object.
func classify(err error) error {
	var s3 interface{ ErrorCode() string }
	var s3Reply interface{ HTTPStatusCode() int }
	if err == nil {
		return nil
	}
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return object.NetworkError(err)
	}
	if gcs, ok := errors.AsType[*googleapi.Error](err); ok {
		return object.StatusError(gcs.Code, gcs.Message)
	}
	if errors.As(err, &s3) && errors.As(err, &s3Reply) {
		return object.S3Error(s3Reply.HTTPStatusCode(), s3.ErrorCode())
	}
	switch gcerrors.Code(err) {
	case gcerrors.NotFound:
		return object.ErrAbsent
	case gcerrors.ResourceExhausted:
		return retry.Transient(err)
	}
	return err
}

// Get implements [object.Store].
func (s *Store) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, object.Info, error) {
	if err := s.check(name); err != nil {
		return nil, object.Info{}, err
	}
	body, err := s.blobs.NewRangeReader(ctx, name, offset, length, nil)
	if err != nil {
		return nil, object.Info{}, classify(err)
	}
	return body, object.Info{Size: body.Size()}, nil
}

// Head implements [object.Store].
func (s *Store) Head(ctx context.Context, name string) (object.Info, error) {
	if err := s.check(name); err != nil {
		return object.Info{}, err
	}
	attributes, err := s.blobs.Attributes(ctx, name)
	if err != nil {
		return object.Info{}, classify(err)
	}
	return object.Info{Name: name, Size: attributes.Size, Modified: attributes.ModTime, Tag: attributes.Metadata[object.TagKey]}, nil
}

// List implements [object.Store].
func (s *Store) List(ctx context.Context, query object.Query) (page object.Page, err error) {
	if err := s.check(query.Prefix); err != nil {
		return page, err
	}
	options, token := &blob.ListOptions{Prefix: query.Prefix}, blob.FirstPageToken
	if query.Shallow {
		options.Delimiter = "/"
	}
	if query.Token != "" {
		token = []byte(query.Token)
	}
	objects, next, err := s.blobs.ListPage(ctx, token, query.Limit, options)
	// fileblob can lose keys between pages, and both it and memblob start over for each.
	for size := max(query.Limit, 1000); len(next) > 0 && (s.driver == "fileblob" || s.driver == "memblob"); {
		size *= 16
		objects, next, err = s.blobs.ListPage(ctx, token, size, options)
	}
	for _, listed := range objects {
		if !listed.IsDir {
			page.Objects = append(page.Objects, object.Info{Name: listed.Key, Size: listed.Size, Modified: listed.ModTime})
		}
	}
	page.Next = string(next)
	return page, classify(err)
}

const contentType = "application/octet-stream"

// Put implements [object.Store].
func (s *Store) Put(ctx context.Context, name string, data []byte, write object.Write) error {
	if err := s.check(name); err != nil {
		return err
	}
	options := &blob.WriterOptions{ContentType: contentType, IfNotExist: write.IfAbsent, Metadata: map[string]string{object.TagKey: write.Tag}}
	err := s.blobs.WriteAll(ctx, name, data, options)
	// The same code also stands for a closed bucket, but then the read-back fails.
	if write.IfAbsent && gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return object.ErrCondition
	}
	return classify(err)
}

// NewWriter starts a large object. Cancelling the context abandons it.
func (s *Store) NewWriter(ctx context.Context, name string) (*blob.Writer, error) {
	if err := s.check(name); err != nil {
		return nil, err
	}
	return s.blobs.NewWriter(ctx, name, &blob.WriterOptions{ContentType: contentType, BufferSize: object.PartSize, MaxConcurrency: 1})
}

// Delete implements [object.Store].
func (s *Store) Delete(ctx context.Context, name string) error {
	if err := s.check(name); err != nil {
		return err
	}
	return classify(s.blobs.Delete(ctx, name))
}
