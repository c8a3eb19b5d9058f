// Package object is the seam between package storage and each kind of object
// store. A store makes single requests and says how they failed. Retries,
// read-backs, the probe and paging are written once, above it.
package object

import (
	"context"
	"errors"
	"io"
	"time"
)

// The failures that have a meaning. One that may pass is marked with retry.Transient.
var (
	// ErrAbsent does not tell a missing object from a missing bucket, since stores often do not.
	ErrAbsent = errors.New("no such object or bucket")
	// ErrCondition means that the condition of a [Write] did not hold.
	ErrCondition = errors.New("the write's condition did not hold")
	// ErrRange means that a read starts at or past the end.
	ErrRange = errors.New("the range is past the end")
)

// Store is one bucket. A name that ends in a slash is the marker of a folder.
type Store interface {
	// Get reads up to length bytes from offset or, if length is negative, the whole
	// object. It need give only the size and version, and only of a whole object.
	Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, Info, error)
	Head(ctx context.Context, name string) (Info, error)
	// List need not give versions and tags.
	List(ctx context.Context, query Query) (Page, error)
	Put(ctx context.Context, name string, data []byte, write Write) error
	Delete(ctx context.Context, name string) error
	Traits() Traits
}

// Cloud is a [Store] that has versions, and takes large objects in parts.
type Cloud interface {
	Store
	io.Closer
	Upload(ctx context.Context, name, tag string) (Upload, error)
}

// PartSize is S3's smallest part, and a multiple of the 256 KiB that GCS asks for.
const PartSize = 5 << 20

// Upload is a large object on its way. Each call can be repeated, and keeps no hold on its data.
type Upload interface {
	// Part sends the next [PartSize] bytes. The index counts from 0.
	Part(ctx context.Context, index int, data []byte) error
	// Finish sends the last part, which is not empty, and makes the object visible.
	Finish(ctx context.Context, index int, data []byte) error
	Abort(ctx context.Context) error
}

// Traits are the facts about a store that the code above it depends on.
type Traits struct {
	Identity   any   // comparable, and equal for stores that reach the same bucket
	InMemory   bool  // and so known to honour conditions
	CanSkip    bool  // List is in the order of keys, and honours [Query.After]
	Unwritable error // if not nil, why no write is safe
}

// Info describes an object.
type Info struct {
	Name     string
	Size     int64
	Modified time.Time
	Version  string
	Tag      string
}

// TagKey is the metadata entry that holds a tag. It is a name that every store keeps as it is.
const TagKey = "hudiwrite"

// Write adjusts a Put.
type Write struct {
	IfAbsent  bool
	IfVersion string
	// Tag is stored with the object, and tells a writer that the object is its own. Content cannot: racers' may be equal.
	Tag string
}

// Query asks for a page of the names that have a prefix.
type Query struct {
	Prefix  string
	Shallow bool   // leave out names that have a slash after the prefix
	After   string // leave out names before this one
	Token   string // the last page's Next
	Limit   int
}

// Page is part of a listing.
type Page struct {
	Objects []Info
	Next    string // empty on the last page
}
