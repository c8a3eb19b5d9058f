package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

var errReplaced = errors.New("the file was replaced while it was read")

func (d *driver) open(name string) (*hdfs.FileReader, error) {
	file, err := d.client.Open(name)
	if err == nil && file.Stat().IsDir() {
		return nil, fmt.Errorf("%w: it is a folder", fs.ErrInvalid)
	}
	return file, err
}

func (d *driver) Read(ctx context.Context, key string) (data []byte, err error) {
	const large = 32 << 20 // for a file that is read whole
	name, err := d.name(ctx, key)
	if err != nil {
		return nil, err
	}
	err = request(ctx, large, func() error {
		file, err := d.open(name)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // the bytes are in hand
		whole := bytes.NewBuffer(make([]byte, 0, min(file.Stat().Size(), large)+bytes.MinRead))
		if _, err := whole.ReadFrom(file); err != nil {
			return err
		}
		// The client asks for the length and the blocks apart, and so may get them from two files.
		now, err := d.client.Stat(name)
		if err != nil {
			return err
		}
		if inode(now) != inode(file.Stat()) {
			return errReplaced
		}
		data = whole.Bytes()
		return nil
	})
	return data, readError(name, err)
}

// Open makes no request: the first read finds out if the file is missing.
func (d *driver) Open(ctx context.Context, key string) (storage.Reader, error) {
	name, err := d.name(ctx, key)
	if err != nil {
		return nil, err
	}
	return &reader{ctx: ctx, from: d, name: name}, nil
}

// reader gives each concurrent read a stream of its own, since the client's ReadAt moves a shared offset.
type reader struct {
	ctx  context.Context
	from *driver
	name string

	mu   sync.Mutex
	idle []*hdfs.FileReader
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errs.New(errs.Invalid, "%s: a read at offset %d", r.name, offset)
	}
	err = request(r.ctx, len(p), func() error {
		stream, err := r.take()
		if err != nil {
			return err
		}
		if n, err = readAt(stream, p, offset); err != nil {
			_ = stream.Close() // the next attempt asks anew where the blocks are
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.idle = append(r.idle, stream)
		return nil
	})
	if err == nil && n < len(p) {
		return n, io.EOF
	}
	return n, readError(r.name, err)
}

func (r *reader) take() (stream *hdfs.FileReader, err error) {
	r.mu.Lock()
	if last := len(r.idle) - 1; last >= 0 {
		stream, r.idle = r.idle[last], r.idle[:last]
	}
	r.mu.Unlock()
	if stream != nil {
		return stream, nil
	}
	return r.from.open(r.name)
}

// readAt stops at the end of the file with no error, so that any error is a failure.
func readAt(stream *hdfs.FileReader, p []byte, offset int64) (int, error) {
	left := stream.Stat().Size() - offset
	if left <= 0 {
		return 0, nil
	}
	// The client can take a seek to an earlier block for a short skip in the
	// current one, and then returns the wrong bytes. A seek to the end makes it drop that block.
	position, err := stream.Seek(0, io.SeekCurrent)
	if err == nil && offset < position {
		_, err = stream.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return 0, err
	}
	n, err := stream.ReadAt(p[:min(int64(len(p)), left)], offset)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (r *reader) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, stream := range r.idle {
		err = errors.Join(err, stream.Close())
	}
	r.idle = nil
	return err
}
