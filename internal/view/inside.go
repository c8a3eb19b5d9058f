package view

import (
	"os"
	"path"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// CheckInside refuses to run a plan, given by its key, unless the files that it lists for
// a partition are in that partition of this table. They are bare names or absolute.
func CheckInside(loc storage.Location, plan, partition string, files ...string) error {
	for _, file := range files {
		key := path.Join(partition, path.Base(file))
		if !strings.Contains(file, "/") || file == key {
			continue
		}
		if root, ok := strings.CutSuffix(file, "/"+key); !ok || !isRoot(loc, root) {
			return errs.New(errs.Corrupt, "%s is corrupt: the path %q is not inside the table's folder %q. If the table has been moved, remove this pending instant",
				plan, file, loc.Absolute(partition))
		}
	}
	return nil
}

// isRoot allows for the ways in which engines spell one folder.
func isRoot(loc storage.Location, uri string) bool {
	ourScheme, ourHost, ours := splitURI(loc.URI)
	scheme, host, theirs := splitURI(uri)
	switch {
	case (ourScheme == "blob") != (scheme == "blob"): // a caller's bucket, of which only the prefix is known
		return strings.HasSuffix(theirs, ours) || strings.HasSuffix(ours, theirs)
	case ours == theirs: // a name node has many names, and a bucket one
		return host == ourHost || host == "" || ourScheme == "hdfs" || ourScheme == "file" || ourScheme == "blob" || strings.Contains(ourHost, "@") && azureStore(host) == azureStore(ourHost)
	case loc.Traits().Path == "":
		return false
	}
	a, errA := os.Stat(loc.Traits().Path) // either may lead through a link
	b, errB := os.Stat(theirs)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// azureStore returns container@account, without the endpoint that differs between Azure's two protocols.
func azureStore(host string) string {
	store, _, _ := strings.Cut(host, ".")
	return store
}

// splitURI does not unescape, as Hadoop does not escape.
func splitURI(uri string) (scheme, host, folder string) {
	if before, after, ok := strings.Cut(uri, ":"); ok && !strings.Contains(before, "/") {
		scheme, uri = before, after
	}
	if rest, ok := strings.CutPrefix(uri, "//"); ok {
		host, uri, _ = strings.Cut(rest, "/")
	}
	return scheme, host, strings.TrimSuffix(path.Clean("/"+uri), "/")
}
