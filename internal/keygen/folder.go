package keygen

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
)

// maxFolderName is the longest name, in bytes, that local file systems take.
const maxFolderName = 255

func isControl(r rune) bool { return r < 0x20 || r == 0x7f }

// appendEscaped applies Hive's escaping, which Hudi calls URL encoding.
func appendEscaped(dst, value []byte) []byte {
	const hex = "0123456789ABCDEF"
	for _, c := range value {
		if isControl(rune(c)) || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// checkFolders refuses a relative path that storage would change or reject, or
// that Spark would not find. top says that the path starts at the table's root.
func checkFolders(path []byte, top bool) error {
	for name := range bytes.SplitSeq(path, []byte("/")) {
		if fault := folderFault(name, top); fault != "" {
			return fmt.Errorf("%s cannot be a partition path: %s", column.Quote(string(path)), fault)
		}
		top = false
	}
	return nil
}

func folderFault(name []byte, top bool) string {
	switch {
	case len(name) == 0:
		return "a slash must lie between two names, unless partitions are URL-encoded"
	case string(name) == "." || string(name) == "..":
		return "a folder cannot be named . or .."
	case bytes.HasPrefix(name, []byte(".hoodie")):
		return "names that start with .hoodie are Hudi's own"
	case len(name) > maxFolderName:
		return fmt.Sprintf("a folder's name has at most %d bytes", maxFolderName)
	case !utf8.Valid(name):
		return "it is not UTF-8"
	case bytes.ContainsFunc(name, isControl):
		return "control characters need URL-encoded partitions"
	case top && bytes.Contains(name, colon):
		return "Spark takes a colon in the first folder for a URI scheme, unless partitions are URL-encoded"
	default:
		return ""
	}
}

// CheckNesting refuses a partition path that lies inside another, for which
// exists returns true. Spark's listing stops at the outer one and loses the rows.
func CheckNesting(path string, exists func(path string) bool) error {
	for end, c := range []byte(path) {
		if c == '/' && exists(path[:end]) {
			return errs.New(errs.Invalid, "partition %s lies inside partition %s, where Spark would not find it: URL-encode partitions",
				column.Quote(path), column.Quote(path[:end]))
		}
	}
	return nil
}
