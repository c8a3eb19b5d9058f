package view

import (
	"os"
	"path/filepath"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
)

func TestAPlanMaySpellTheRootAnotherWay(t *testing.T) {
	at := func(uri string) storage.Location {
		return storage.Location{Driver: storage.In(memblob.OpenBucket(nil), "").Driver, URI: uri}
	}
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		loc             storage.Location
		inside, outside []string
	}{
		{storage.Dir(dir), []string{"f", "p/f", dir + "/p/f", "file://" + dir + "/p/f", "file:" + link + "/p/f"}, []string{dir + "2/p/f", dir + "/q/f", "/p/f"}},
		{at("s3://b/t"), []string{"s3a://b/t/p/f", "/t/p/f", "blob:/t/p/f"}, []string{"s3://other/t/p/f", "s3://b/t2/p/f", "s3://b/x/t/p/f"}},
		{at("hdfs:///t"), []string{"hdfs://node:8020/t/p/f"}, []string{"hdfs://node:8020/u/p/f"}},
		{at("blob:/t"), []string{"blob:/t/p/f", "gs://b/prefix/t/p/f"}, []string{"blob:/x/t/p/f", "gs://b/not/p/f"}},
	} {
		if err := CheckInside(c.loc, "plan", "p", c.inside...); err != nil {
			t.Error(err)
		}
		for _, file := range c.outside {
			if CheckInside(c.loc, "plan", "p", file) == nil {
				t.Errorf("%s passes for a file of %v", file, c.loc)
			}
		}
	}
}
