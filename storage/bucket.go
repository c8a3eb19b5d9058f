package storage

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"reflect"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
)

// In returns the location of a table under a prefix of a bucket, which can hold
// many tables. The bucket stays the caller's to close.
//
// A fileblob bucket can be read but not written, because it neither syncs nor
// keeps two processes from creating one file: use [Dir].
func In(b *blob.Bucket, prefix string) Location {
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	if b == nil {
		return Location{}
	}
	return Location{Driver: bucket{b, prefix}, URI: "blob:/" + strings.TrimSuffix(prefix, "/")}
}

type bucket struct {
	blobs  *blob.Bucket
	prefix string
}

func (b bucket) isFileblob() bool { return b.blobs.As(new(os.FileInfo)) }

// isMemblob looks at the driver's type, since memblob offers nothing through As.
func (b bucket) isMemblob() bool {
	driver := reflect.ValueOf(b.blobs).Elem().Field(0)
	return driver.Kind() == reflect.Interface && driver.Elem().Type().String() == "*memblob.bucket"
}

func (b bucket) Traits() Traits {
	traits := Traits{Identity: b, InMemory: b.isMemblob()}
	if b.isFileblob() {
		traits.Unwritable = errs.New(errs.Unsupported, "a fileblob bucket cannot be written safely: use storage.Dir for a local folder")
	}
	return traits
}

func (b bucket) classify(key string, err error) error {
	switch {
	case err == nil:
		return nil
	case gcerrors.Code(err) == gcerrors.NotFound:
		return errs.New(errs.NotFound, "%s%s does not exist", b.prefix, key)
	}
	return err
}

func (b bucket) Read(ctx context.Context, key string) ([]byte, error) {
	if err := errors.Join(ctx.Err(), checkKey(key)); err != nil {
		return nil, err
	}
	data, err := b.blobs.ReadAll(ctx, b.prefix+key)
	return data, b.classify(key, err)
}

func (b bucket) Open(ctx context.Context, key string) (Reader, error) {
	return &bucketReader{ctx, b, key}, checkKey(key)
}

type bucketReader struct {
	ctx    context.Context
	bucket bucket
	key    string
}

func (r *bucketReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil || len(p) == 0 {
		return 0, err
	}
	body, err := r.bucket.blobs.NewRangeReader(r.ctx, r.bucket.prefix+r.key, offset, int64(len(p)), nil)
	if err != nil {
		return 0, r.bucket.classify(r.key, err)
	}
	n, err := io.ReadFull(body, p)
	if err != nil && offset+int64(n) >= body.Size() {
		err = io.EOF
	}
	_ = body.Close() // the bytes are in hand
	return n, err
}

func (r *bucketReader) Close() error { return nil }

func (b bucket) Stat(ctx context.Context, key string) (Entry, error) {
	if err := errors.Join(ctx.Err(), checkKey(key)); err != nil {
		return Entry{}, err
	}
	attributes, err := b.blobs.Attributes(ctx, b.prefix+key)
	if err != nil {
		return Entry{}, b.classify(key, err)
	}
	return Entry{key, attributes.Size, attributes.ModTime}, nil
}

func (b bucket) List(ctx context.Context, dir string, options ListOptions) ([]Entry, error) {
	if err := errors.Join(ctx.Err(), checkKey(dir)); err != nil {
		return nil, err
	}
	query := &blob.ListOptions{Prefix: b.prefix}
	if dir != "" {
		query.Prefix += dir + "/"
	}
	if options.Descend == nil {
		query.Delimiter = "/"
	}
	pageSize := 1000
	wanted := map[string]bool{path.Clean(dir): true}
	var isWanted func(dir string) bool
	isWanted = func(dir string) bool {
		if _, known := wanted[dir]; !known {
			wanted[dir] = dir != "." && dir != "/" && isWanted(path.Dir(dir)) && options.Descend(dir)
		}
		return wanted[dir]
	}
	var entries []Entry
	for token := blob.FirstPageToken; len(token) > 0; {
		objects, next, err := b.blobs.ListPage(ctx, token, pageSize, query)
		if err != nil {
			return nil, err
		}
		// fileblob can lose keys between pages, and both it and memblob start over for each.
		if len(next) > 0 && (b.isFileblob() || b.isMemblob()) {
			pageSize *= 16
			continue
		}
		for _, object := range objects {
			if key := object.Key[len(b.prefix):]; key != "" && !strings.HasSuffix(key, "/") && isWanted(path.Dir(key)) {
				entries = append(entries, Entry{key, object.Size, object.ModTime})
			}
		}
		token = next
	}
	return entries, nil
}

const contentType = "application/octet-stream"

func (b bucket) Put(ctx context.Context, key string, data []byte, options PutOptions) error {
	if err := errors.Join(b.Traits().Unwritable, checkKey(key)); err != nil {
		return err
	}
	err := b.blobs.WriteAll(ctx, b.prefix+key, data, &blob.WriterOptions{ContentType: contentType, IfNotExist: options.IfAbsent})
	// The same code also stands for a closed bucket and a bad checksum.
	if options.IfAbsent && gcerrors.Code(err) == gcerrors.FailedPrecondition {
		if _, statErr := b.Stat(ctx, key); statErr == nil || errors.Is(statErr, errs.NotFound) {
			return errs.New(errs.Exists, "%s%s already exists", b.prefix, key)
		}
	}
	return err
}

func (b bucket) Create(ctx context.Context, key string) (Writer, error) {
	if err := errors.Join(b.Traits().Unwritable, checkKey(key)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	w, err := b.blobs.NewWriter(ctx, b.prefix+key, &blob.WriterOptions{ContentType: contentType})
	if err != nil {
		cancel()
		return nil, err
	}
	return &bucketWriter{Writer: w, cancel: cancel}, nil
}

type bucketWriter struct {
	*blob.Writer
	cancel context.CancelFunc
	closed bool
}

func (w *bucketWriter) Close() error {
	defer w.cancel()
	w.closed = true
	return w.Writer.Close()
}

func (w *bucketWriter) Abort() {
	if w.cancel(); !w.closed {
		_ = w.Close() // which fails, as it should, on the cancelled context
	}
}

// parallelRequests is how many independent requests overlap.
const parallelRequests = 16

func (b bucket) Delete(ctx context.Context, keys ...string) error {
	return parallel.Each(ctx, len(keys), parallelRequests, func(ctx context.Context, i int) error {
		if err := errors.Join(b.Traits().Unwritable, checkKey(keys[i])); err != nil {
			return err
		}
		if err := b.blobs.Delete(ctx, b.prefix+keys[i]); !errors.Is(b.classify(keys[i], err), errs.NotFound) {
			return err
		}
		return nil
	})
}

// MakeDir writes the empty object by which Hadoop's connectors know a folder.
func (b bucket) MakeDir(ctx context.Context, dir string) error {
	if err := errors.Join(b.Traits().Unwritable, checkKey(dir)); err != nil {
		return err
	}
	return b.blobs.WriteAll(ctx, b.prefix+dir+"/", nil, &blob.WriterOptions{ContentType: contentType})
}

func (b bucket) Discard(ctx context.Context, dir string) error {
	entries, err := b.List(ctx, dir, ListOptions{Descend: func(string) bool { return true }})
	if err != nil {
		return err
	}
	keys := []string{dir}
	for _, entry := range entries {
		keys = append(keys, entry.Key)
	}
	return b.Delete(ctx, keys...)
}
