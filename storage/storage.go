// Package storage says where a table is: a local folder, a prefix of a
// gocloud.dev bucket, or a URL that one of the sub-packages s3, gcs, azure and hdfs opens.
package storage

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// Location is the root of a table. Make one with [Dir], [In] or [Open].
type Location struct {
	Driver
	// URI is the root as other engines name it, such as s3a://bucket/orders.
	// Hudi's plans hold absolute paths, so set it if Spark is to run one of ours.
	URI string
}

// Driver is the file operations beneath a table. Keys are slash-separated paths
// from the table's root. A missing file gives an error that matches table.ErrNotFound.
type Driver interface {
	// Read returns a whole file.
	Read(ctx context.Context, key string) ([]byte, error)
	// Open returns a file for reads that go on under ctx.
	Open(ctx context.Context, key string) (Reader, error)
	// Stat describes a file.
	Stat(ctx context.Context, key string) (Entry, error)
	// List returns the files in a folder, in any order; none if the folder is missing.
	List(ctx context.Context, dir string, options ListOptions) ([]Entry, error)

	// Put writes a small file. Readers see all of it or none.
	Put(ctx context.Context, key string, data []byte, options PutOptions) error
	// Create starts a large file under a new name. Readers may see part of it.
	Create(ctx context.Context, key string) (Writer, error)
	// Delete removes files. It is no error if they are missing.
	Delete(ctx context.Context, keys ...string) error
	// MakeDir creates a folder, where folders exist.
	MakeDir(ctx context.Context, dir string) error
	// Discard removes a file, or a folder and all that it holds. Unlike with Delete, a power failure may bring it back.
	Discard(ctx context.Context, key string) error

	// Traits describes the storage.
	Traits() Traits
}

// Swapper is a [Driver] that can replace a small file only if it has not changed. Java's storage-based lock needs one.
type Swapper interface {
	// ReadVersion returns a whole file, and the ETag or generation of that content.
	ReadVersion(ctx context.Context, key string) (data []byte, version string, err error)
	// Swap writes a file if it has the given version or, if that is empty, is absent. Otherwise it fails with table.ErrConflict.
	Swap(ctx context.Context, key string, data []byte, version string) error
}

// Reader is an open file.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Writer is a file being written.
type Writer interface {
	io.Writer
	// Close returns once the file is durable.
	Close() error
	// Abort gives up. What was written may remain. After Close it does nothing.
	Abort()
}

// Finisher is a [Writer] whose Close is better put off, so that many files share one wait for the disk.
type Finisher interface {
	// Finish says that nothing more will be written.
	Finish()
}

// Entry describes a file.
type Entry struct {
	Key      string
	Size     int64
	Modified time.Time
}

// ListOptions adjust a listing.
type ListOptions struct {
	// Descend, if not nil, is asked about each folder beneath, whose files are listed too if it says so.
	Descend func(dir string) bool
	// KeysOnly says that sizes and times are not needed.
	KeysOnly bool
}

// PutOptions adjust a write.
type PutOptions struct {
	// IfAbsent fails with table.ErrExists if the file exists. Of several racing writers, one succeeds.
	IfAbsent bool
	// Volatile allows the file to be lost in a power failure.
	Volatile bool
}

// Traits are the facts about a storage that the protocol depends on.
type Traits struct {
	// Identity is comparable, and equal for drivers in this process that reach the same table.
	Identity any
	// Path is the folder, if the storage is a local file system.
	Path string
	// InMemory is set if the storage is this process's memory, so that spilling to disk would save nothing.
	InMemory bool
	// Unwritable, if not nil, says why a table here cannot be written safely.
	Unwritable error
}

// Opener opens the URLs of one kind of storage. Each sub-package has one.
type Opener interface {
	// Schemes returns the URL schemes that it knows, such as "s3" and "s3a".
	Schemes() []string
	// Open returns a location that the caller must close.
	Open(ctx context.Context, u *url.URL) (Location, error)
}

// Open returns the location that a local path, a file: URL or a URL of one of the openers names. Close it after use.
func Open(ctx context.Context, pathOrURL string, openers ...Opener) (Location, error) {
	scheme, _, isURL := strings.Cut(pathOrURL, ":/")
	if !isURL || len(scheme) < 2 || strings.ContainsAny(scheme, `/\`) {
		if pathOrURL == "" {
			return Location{}, errs.New(errs.Invalid, "the table's path is empty")
		}
		return Dir(pathOrURL), nil
	}
	// Errors leave the URL out, since it may hold credentials.
	parsed, err := url.Parse(pathOrURL)
	if err != nil {
		return Location{}, errs.New(errs.Invalid, "the table's %s URL is malformed", scheme)
	}
	for _, opener := range openers {
		if slices.Contains(opener.Schemes(), parsed.Scheme) {
			return opener.Open(ctx, parsed)
		}
	}
	if parsed.Scheme != "file" || parsed.Host != "" && parsed.Host != "localhost" {
		return Location{}, errs.New(errs.Unsupported, "no driver opens this %s URL: pass storage.Open an opener, such as s3.Opener{}", parsed.Scheme)
	}
	return Dir(parsed.Path), nil
}

// Close frees the connections of a location that [Open] returned. A bucket that was passed to [In] stays open.
func (l Location) Close() error {
	if closer, ok := l.Driver.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Absolute returns the URI of a key. As in Hadoop, nothing is escaped.
func (l Location) Absolute(key string) string { return strings.TrimSuffix(l.URI, "/") + "/" + key }

// String returns the URI.
func (l Location) String() string { return l.URI }

// checkKey keeps a path from a damaged or hostile table inside that table.
func checkKey(key string) error { return paths.Check(key) }
