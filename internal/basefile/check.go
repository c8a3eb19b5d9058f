package basefile

import (
	"context"
	"slices"
	"unicode/utf16"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
)

// DeniedKey returns a key of the file that its bloom filter or key range rules out, if there is one.
func (r *Reader) DeniedKey(ctx context.Context) (key string, denied bool, _ error) {
	least, hasLeast := r.ShortValue(minKeyKey)
	greatest, hasGreatest := r.ShortValue(maxKeyKey)
	for group := range r.Groups() {
		positions := make([]int64, r.GroupRows(group))
		for row := range positions {
			positions[row] = r.GroupStart(group) + int64(row)
		}
		rows, err := r.Take(ctx, keyPath, positions)
		if err != nil {
			return "", false, err
		}
		keys, allowed := rows.Cols[meta.RecordKey], make([]bool, rows.Len)
		filtered, err := r.Probe(ctx, &Keys{Candidates: &keys.Values}, func(row, in int) bool {
			allowed[row] = allowed[row] || in == group || in < 0
			return true
		})
		if err != nil {
			return "", false, err
		}
		for row := range allowed {
			key := column.StringOf(keys.At(row))
			if filtered && !allowed[row] || hasLeast && hasGreatest && (javaBefore(key, least) || javaBefore(greatest, key)) {
				return key, true, nil
			}
		}
	}
	return "", false, nil
}

// javaBefore is true only if Java, which compares UTF-16, agrees with the order of the bytes.
func javaBefore(a, b string) bool {
	return a < b && slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))) < 0
}
