//go:build interop

package interop_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"testing"

	client "github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/hdfs"
	"github.com/hudi-go/hudi/table"
)

func hdfsURLs(t *testing.T, server servers.Server) {
	service := server.Open(t, "urls")
	storageCheck(t, service.Put(t.Context(), "file", nil, storage.PutOptions{}))
	if loc := storageOpen(t, "hdfs:///urls", server.Opener); loc.URI != "hdfs://cluster/urls" || loc.Traits().Identity != service.Traits().Identity {
		t.Errorf("the default file system is at %s", loc)
	}
	_, err := storageOpen(t, "hdfs://"+server.Address+"/urls", server.Opener).Stat(t.Context(), "file")
	storageCheck(t, err)
}

func hdfsForbidden(t *testing.T, server servers.Server) {
	ctx, stranger := t.Context(), server.Opener.(hdfs.Opener)
	storageCheck(t, server.Open(t, "private").Put(ctx, "dir/file", nil, storage.PutOptions{}))
	owner, err := client.NewClient(client.ClientOptions{Addresses: []string{server.Address}, User: stranger.User})
	storageCheck(t, err)
	storageCheck(t, errors.Join(owner.Chmod("/private", 0o700), owner.Close()))

	stranger.User = "stranger"
	loc := storageOpen(t, server.URL("private"), stranger)
	storageRefuses(t, loc, "permission denied")
	_, listErr := loc.List(ctx, "dir", storage.ListOptions{})
	for i, err := range []error{listErr, loc.Delete(ctx, "dir/file"), loc.Discard(ctx, "dir"), loc.Put(ctx, "dir/file", nil, storage.PutOptions{IfAbsent: true})} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}

// lossyConn breaks once the name node has answered a request that lose picks.
type lossyConn struct {
	net.Conn
	lose   func(request []byte) bool
	losing bool
}

func (c *lossyConn) Write(p []byte) (int, error) {
	c.losing = c.lose(p)
	return c.Conn.Write(p)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.losing {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func hdfsLostReplies(t *testing.T, server servers.Server) {
	// The first rename, and the requests that create and close the large file.
	toLose := [][]byte{[]byte("rename2"), []byte("/large"), []byte("complete")}
	lose := func(request []byte) bool {
		lost := len(toLose) > 0 && bytes.Contains(request, toLose[0])
		if lost {
			toLose = toLose[1:]
		}
		return lost
	}
	opener := server.Opener.(hdfs.Opener)
	opener.Configure = func(options *client.ClientOptions) {
		dial := options.NamenodeDialFunc
		options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &lossyConn{Conn: conn, lose: lose}, nil
		}
	}
	storageWritesFiles(t, storageOpen(t, server.URL("lossy"), opener))
	if len(toLose) > 0 {
		t.Errorf("no reply was lost to %q", toLose)
	}
}

// hdfsSpark shows that Java reads the blocks and checksums that the Go client writes.
func hdfsSpark(t *testing.T, server servers.Server) {
	ctx := t.Context()
	ours, err := table.Create(ctx, server.Open(t, "spark"), table.Config{Schema: table.SchemaOf[storageRow]()})
	storageCheck(t, err)
	_, err = ours.Upsert(ctx, table.Structs([]storageRow{newStorageRow(1, 7)}))
	storageCheck(t, errors.Join(err, ours.Close(ctx)))
	rows, err := sparkFor(t, "1.1.1").Read("hdfs://"+server.Address+"/spark", nil)
	if err != nil || len(rows) != 1 || fmt.Sprintf("%v %v %v", rows[0]["id"], rows[0]["ts"], rows[0]["city"]) != "1 7 san-jose" {
		t.Errorf("Spark read %v, %v", rows, err)
	}
}

// hdfsFailOver must run last, since it leaves the name node at Address on standby.
func hdfsFailOver(t *testing.T, server servers.Server) {
	loc := server.Open(t, "failing over")
	storageCheck(t, loc.MakeDir(t.Context(), "before"))
	servers.FailOver(t, server)
	storageWritesFiles(t, loc)
}
