package column

import (
	"bytes"
	"unsafe"
)

// Values is a run of byte strings, either all of one width or delimited by offsets.
type Values struct {
	Width   int // 0 if the lengths vary
	Data    []byte
	Offsets []int32 // if they vary: one more than there are values, and not always from 0
}

// Number is a type that Values holds in the machine's own, little-endian, form.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64
}

// As views bytes as a slice of T, which must hold no pointers.
func As[T any](data []byte) []T {
	var zero T
	if len(data) < int(unsafe.Sizeof(zero)) {
		return nil // a pointer to T would reach past the bytes, which the race detector's checks refuse
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(zero)))
}

// BytesOf views a slice of T, which must hold no pointers, as bytes.
func BytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// StringOf views bytes that will not change as a string.
func StringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// View views a string as bytes, which the caller must not change.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Grow is slices.Grow for large buffers. It at least doubles the length's room, where append adds a quarter.
func Grow[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	// Unlike append, make leaves fresh pages untouched until they are used.
	return append(make([]T, 0, max(len(s)+n, 2*len(s), cap(s)+cap(s)/4)), s...)
}

// Extend lengthens *s by n elements of any content and returns them.
func Extend[T any](s *[]T, n int) []T {
	old := len(*s)
	if cap(*s)-old < n {
		*s = Grow(*s, n)
	}
	*s = (*s)[:old+n]
	return (*s)[old:]
}

// Count returns the number of values.
func (v *Values) Count() int {
	if v.Width > 0 {
		return len(v.Data) / v.Width
	}
	return max(len(v.Offsets)-1, 0)
}

// At returns the bytes of value i.
func (v *Values) At(i int) []byte {
	if v.Width > 0 {
		return v.Data[i*v.Width : (i+1)*v.Width]
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Bytes returns the bytes of the values from from up to to.
func (v *Values) Bytes(from, to int) []byte {
	if v.Width > 0 {
		return v.Data[from*v.Width : to*v.Width]
	}
	return v.Data[v.Offsets[from]:v.Offsets[to]]
}

// Range returns a view of the values from from up to to.
func (v *Values) Range(from, to int) Values {
	if v.Width > 0 {
		return Values{Width: v.Width, Data: v.Bytes(from, to)}
	}
	return Values{Data: v.Data, Offsets: v.Offsets[from : to+1]}
}

// allEqual reports whether the first n values are the same, as a partition column's are. It fails fast.
func (v *Values) allEqual(n int) bool {
	length := len(v.At(0))
	if !bytes.Equal(v.Bytes(0, n-1), v.Bytes(1, n)) {
		return false
	}
	for i := 0; v.Width == 0 && i < n; i++ {
		if int(v.Offsets[i+1]-v.Offsets[i]) != length {
			return false
		}
	}
	return true
}

// Clear empties v, keeps its memory, and sets the width of the values to come.
func (v *Values) Clear(width int) {
	v.Width, v.Data, v.Offsets = width, v.Data[:0], v.Offsets[:0]
	if width == 0 {
		v.Offsets = append(v.Offsets, 0)
	}
}

// Add appends one value.
func (v *Values) Add(value []byte) {
	copy(Extend(&v.Data, len(value)), value)
	if v.Width == 0 {
		v.Offsets = append(v.Offsets, int32(len(v.Data)))
	}
}

// AddRange appends src's values from from up to to.
func (v *Values) AddRange(src *Values, from, to int) {
	if v.Width == 0 {
		appendOffsets(&v.Offsets, src.Offsets[from:to+1])
	}
	data := src.Bytes(from, to)
	copy(Extend(&v.Data, len(data)), data)
}

// appendOffsets continues dst with the lengths that src describes.
func appendOffsets(dst *[]int32, src []int32) {
	shift := (*dst)[len(*dst)-1] - src[0]
	out := Extend(dst, len(src)-1)
	for i, offset := range src[1:] {
		out[i] = offset + shift
	}
}

// AddTaken appends src's values at the given positions.
func (v *Values) AddTaken(src *Values, positions []int32) {
	if v.Width == 0 {
		v.addTakenStrings(src, positions)
		return
	}
	out := Extend(&v.Data, len(positions)*v.Width)
	switch v.Width {
	case 1:
		gather(out, src.Data, positions)
	case 4:
		gather(As[uint32](out), As[uint32](src.Data), positions)
	case 8:
		gather(As[uint64](out), As[uint64](src.Data), positions)
	case 16:
		gather(As[[16]byte](out), As[[16]byte](src.Data), positions)
	default:
		for i, p := range positions {
			copy(out[i*v.Width:], src.At(int(p)))
		}
	}
}

func gather[T any](dst, src []T, positions []int32) {
	dst = dst[:len(positions)]
	for i, p := range positions {
		dst[i] = src[p]
	}
}

func (v *Values) addTakenStrings(src *Values, positions []int32) {
	from, at := src.Offsets, len(v.Data)
	ends := Extend(&v.Offsets, len(positions))
	end := int32(at)
	for i, p := range positions {
		end += from[p+1] - from[p]
		ends[i] = end
	}
	Extend(&v.Data, int(end)-at+Slack)
	out, in := v.Data, src.Data
	for i, p := range positions {
		next := int(ends[i])
		CopyShort(out, at, in, int(from[p]), next-at)
		at = next
	}
	v.Data = out[:end]
}

// Slack is the spare room that CopyShort needs after the bytes it writes.
const Slack = 32

// CopyShort copies n bytes, and may overwrite up to Slack bytes from dst[to].
// One fixed-size move is several times faster than a call to copy.
func CopyShort(dst []byte, to int, src []byte, from, n int) {
	if n <= Slack && from+Slack <= len(src) {
		chunk := *(*[Slack]byte)(src[from : from+Slack])
		*(*[Slack]byte)(dst[to : to+Slack]) = chunk
		return
	}
	copy(dst[to:to+n], src[from:from+n])
}
