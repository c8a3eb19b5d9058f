package keygen_test

import (
	"math"
	"testing"

	"github.com/hudi-go/hudi/internal/keygen"
)

func TestBucketVectors(t *testing.T) {
	for key, want := range map[string][3]int{
		"1": {0, 3, 80}, "TXN-001": {1, 5, 77}, "id:1,n:Alice": {0, 6, 16}, "id:1,n:__null__": {0, 2, 176},
		"id:1": {1, 6, 177}, "\U0001F600": {2, 5, 130},
	} {
		for i, buckets := range []int{4, 7, 256} {
			if got := keygen.NewBucketer(fields("id n"), nil, buckets, false).Bucket([]byte(key)); got != want[i] {
				t.Errorf("%q among %d: got %d, want %d", key, buckets, got, want[i])
			}
		}
	}
}

func TestBucketParsesKeys(t *testing.T) {
	for _, c := range []struct {
		key, hashed     string
		current, legacy []string
	}{
		{"id:1", "", fields("id:1"), fields("1")},
		{"a:b", "", fields("a:b"), nil},
		{"a:b,c:d", "", fields("a:b,c:d"), nil},
		{"id:1,n:c,d", "", fields("1 c,d"), fields("1 c d")},
		{"id:1,2,n:10:30,", "", fields("1,2 10:30,"), fields("1 2 10:30")},
		{"id:1,n:x", "n", fields("x"), fields("x")},
	} {
		for legacy, list := range map[bool][]string{false: c.current, true: c.legacy} {
			b := keygen.NewBucketer(fields("id n"), fields(c.hashed), math.MaxInt32, legacy)
			if b.Bucket([]byte(c.key)) != asciiListHash(list) {
				t.Errorf("%q, legacy %v: the hash is not that of %q", c.key, legacy, list)
			}
		}
	}
}

func asciiListHash(list []string) int {
	hash := int32(1)
	for _, s := range list {
		var element int32
		for _, r := range s {
			element = 31*element + r
		}
		hash = 31*hash + element
	}
	return int(hash & math.MaxInt32)
}
