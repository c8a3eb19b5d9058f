package view

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// File is a base file or a log file.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Name is what a data file's name says.
type Name struct {
	FileID string
	// Instant is the requested time of the write; for a version 6 log, that of its slice.
	Instant    string
	Token      string
	LogVersion int    // 0 for a base file
	Extension  string // .parquet for a base file of ours; "" or .cdc for a log
}

var (
	baseName = regexp.MustCompile(`^([^._][^_]*)_([\d-]+)_(\d+)(\.parquet|\.orc|\.hfile|\.lance)$`)
	logName  = regexp.MustCompile(`^\.([^._][^_]*)_(\d+)\.log\.(\d{1,9})(?:_(\d+-\d+-\d+))?(\.cdc)?$`)
)

// ParseName reports false for a file that holds no table data.
func ParseName(name string) (Name, bool) {
	if strings.HasSuffix(name, ".crc") {
		return Name{}, false
	}
	if m := baseName.FindStringSubmatch(name); m != nil {
		return Name{FileID: m[1], Token: m[2], Instant: m[3], Extension: m[4]}, true
	}
	if m := logName.FindStringSubmatch(name); m != nil {
		version, _ := strconv.Atoi(m[3])
		return Name{FileID: m[1], Instant: m[2], LogVersion: max(version, 1), Token: m[4], Extension: m[5]}, true
	}
	return Name{}, false
}

// RetiredToken is the write token of the empty base file that keeps a replaced
// file group empty, for every engine, once its replacecommit has been archived.
const RetiredToken = "999999-999999-999999"

// IsLog reports whether the name is a log file's.
func (n Name) IsLog() bool { return n.LogVersion > 0 }

func (n Name) String() string {
	if n.IsLog() {
		return "." + n.FileID + "_" + n.Instant + ".log." + strconv.Itoa(n.LogVersion) + "_" + n.Token + n.Extension
	}
	return n.FileID + "_" + n.Token + "_" + n.Instant + n.Extension
}

// entry is a data file in a listing.
type entry struct {
	File
	parsed Name
}

// inReadOrder is Hudi's order of the files in a group.
func inReadOrder(a, b entry) int {
	return cmp.Or(cmp.Compare(a.parsed.Instant, b.parsed.Instant), a.parsed.LogVersion-b.parsed.LogVersion,
		cmp.Compare(a.parsed.Token, b.parsed.Token), cmp.Compare(a.parsed.Extension, b.parsed.Extension))
}

// SortLogs puts the logs of one group in read order.
func SortLogs(logs []File) {
	slices.SortFunc(logs, func(a, b File) int {
		x, _ := ParseName(a.Name)
		y, _ := ParseName(b.Name)
		return inReadOrder(entry{a, x}, entry{b, y})
	})
}

// GroupID identifies a file group.
type GroupID struct {
	Partition string `json:"partition"`
	FileID    string `json:"fileId"`
}

// Key returns the path from the table's root of one of the group's files.
func (g GroupID) Key(name string) string { return path.Join(g.Partition, name) }

// Bucket returns the number that starts the group's id in a table with a bucket
// index. It reports false if the id does not look like a bucket's.
func (g GroupID) Bucket() (int, bool) {
	digits, _, _ := strings.Cut(g.FileID, "-")
	number, err := strconv.Atoi(digits)
	return number, err == nil && len(digits) == 8 && strings.HasPrefix(digits, "000")
}

// Slice is one version of a file group: a base file and the logs written over it.
type Slice struct {
	GroupID
	// Instant is the requested time of the base file, or of the first log if there is none.
	Instant string `json:"instant"`
	Base    File   `json:"base,omitzero"`
	Logs    []File `json:"logs,omitempty"` // in read order
	CDC     []File `json:"-"`              // the change logs that are cleaned with it
}

// SliceOf returns the slice of one file by itself.
func SliceOf(id GroupID, file File) Slice {
	name, _ := ParseName(file.Name)
	if name.IsLog() {
		return Slice{GroupID: id, Instant: name.Instant, Logs: []File{file}}
	}
	return Slice{GroupID: id, Instant: name.Instant, Base: file}
}

// HasBase reports whether the slice has a base file.
func (s *Slice) HasBase() bool { return s.Base.Name != "" }

// IsRetired reports whether the slice only marks its group as replaced.
func (s *Slice) IsRetired() bool {
	return len(s.Logs) == 0 && strings.Contains(s.Base.Name, "_"+RetiredToken+"_")
}

// Files returns the base file and the logs.
func (s *Slice) Files() []File {
	if !s.HasBase() {
		return s.Logs
	}
	return append([]File{s.Base}, s.Logs...)
}

// Size returns the bytes of the base file and the logs.
func (s *Slice) Size() int64 {
	size := s.Base.Size
	for _, log := range s.Logs {
		size += log.Size
	}
	return size
}
