package jdbc

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// maxFingerprints bounds what each commit stores, to about 43 kB.
const maxFingerprints = 4096

// tie is the rows that had the checkpoint's own value when they were read. It is a position's State.
type tie struct {
	count        int64
	fingerprints []uint64 // sorted; none if there are too many
}

func (t tie) isListed() bool { return t.count == int64(len(t.fingerprints)) }

func (t tie) String() string {
	var packed []byte
	for _, f := range t.fingerprints {
		packed = binary.BigEndian.AppendUint64(packed, f)
	}
	return strconv.FormatInt(t.count, 10) + ":" + base64.RawStdEncoding.EncodeToString(packed)
}

func parseTie(state string) (tie, error) {
	count, list, _ := strings.Cut(state, ":")
	n, countErr := strconv.ParseInt(count, 10, 64)
	packed, listErr := base64.RawStdEncoding.DecodeString(list)
	if countErr != nil || listErr != nil || len(packed)%8 != 0 {
		return tie{}, errs.New(errs.Invalid, "the table's position is not that of a database source: give a checkpoint")
	}
	t := tie{count: n}
	for f := range slices.Chunk(packed, 8) {
		t.fingerprints = append(t.fingerprints, binary.BigEndian.Uint64(f))
	}
	return t, nil
}

// seen returns a function that is true once for each of the tie's rows, so that a copy which arrives later is new.
func (t tie) seen() func(fingerprint uint64) bool {
	left := map[uint64]int{}
	for _, f := range t.fingerprints {
		left[f]++
	}
	return func(f uint64) bool {
		if left[f] == 0 {
			return false
		}
		left[f]--
		return true
	}
}

// grewTo reports whether a later reading of the same value has a new row. Without both lists, only the counts can tell.
func (t tie) grewTo(now tie) bool {
	if now.count > t.count || !t.isListed() {
		return now.count > t.count
	}
	seen := t.seen()
	return slices.ContainsFunc(now.fingerprints, func(f uint64) bool { return !seen(f) })
}
