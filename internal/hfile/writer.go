package hfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hudi-go/hudi/internal/errs"
)

// blockSize is a sixteenth of Java's. A lookup inflates one block for each key.
const blockSize = 64 << 10

// Writer writes one file. It keeps its first error for Close.
type Writer struct {
	out  io.Writer
	err  error
	size int64

	cells, index, stored []byte
	scratch              bytes.Buffer
	first, last          []byte // the keys at the start of the open block, and at the end
	entries, blocks      uint64
	inflated             uint64
	lastBlock            int64
}

// NewWriter starts a file.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out, lastBlock: -1} }

// Entries returns how many have been added.
func (w *Writer) Entries() int64 { return int64(w.entries) }

// Add appends an entry. Keys must ascend.
func (w *Writer) Add(key, value []byte) {
	switch {
	case w.err != nil:
		return
	case len(key) > MaxKeySize:
		w.err = errs.New(errs.Invalid, "a key of %d bytes is too long for the metadata table, which takes %d", len(key), MaxKeySize)
	case w.entries > 0 && bytes.Compare(key, w.last) <= 0:
		w.err = errors.New("an HFile's keys do not ascend")
	}
	if len(w.cells) >= blockSize {
		w.flush()
	}
	if len(w.cells) == 0 {
		w.first = append(w.first[:0], key...)
	}
	w.cells = binary.BigEndian.AppendUint32(w.cells, uint32(2+len(key)+len(keySuffix)))
	w.cells = binary.BigEndian.AppendUint32(w.cells, uint32(len(value)))
	w.cells = append(append(appendKey(w.cells, key), value...), 0) // and HBase's version of the cell
	w.last = append(w.last[:0], key...)
	w.entries++
}

func (w *Writer) flush() {
	if len(w.cells) > 0 {
		w.addBlock(w.first, deflated(dataMagic, w.cells, &w.scratch))
		w.cells = w.cells[:0]
	}
}

func (w *Writer) addBlock(first []byte, b block) {
	start := w.size
	w.write(b, w.lastBlock)
	w.index = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(w.index, uint64(start)), uint32(w.size-start))
	w.index = appendKey(appendVInt(w.index, 2+len(first)+len(keySuffix)), first)
	w.lastBlock, w.blocks = start, w.blocks+1
}

func (w *Writer) write(b block, previous int64) {
	w.stored = b.append(w.stored[:0], previous)
	w.size, w.inflated = w.size+int64(len(w.stored)), w.inflated+uint64(headerSize+b.size)
	if w.err == nil {
		_, w.err = w.out.Write(w.stored)
	}
}

// Close ends the file, with some named values.
func (w *Writer) Close(info map[string]string) error {
	if w.flush(); w.err == nil && w.size > math.MaxInt32 {
		w.err = errs.New(errs.Unsupported, "Hudi cannot read an HFile of over 2 GiB: rebuild the metadata table, which then gets more file groups")
	}
	loadOnOpen := w.size
	w.write(deflated(rootMagic, w.index, &w.scratch), -1)
	w.write(deflated(rootMagic, nil, &w.scratch), loadOnOpen) // the index of meta blocks
	infoAt := w.size
	w.write(deflated(fileInfoMagic, w.fileInfo(info), &w.scratch), -1)

	var fields []byte
	numbers := map[protowire.Number]uint64{
		fileInfoOffset: uint64(infoAt), loadOnOpenOffset: uint64(loadOnOpen), indexBytes: uint64(len(w.index)), totalBytes: w.inflated + trailerSize,
		indexCount: w.blocks, metaCount: 0, entryCount: w.entries, indexLevels: 1, compression: gzipped,
		firstBlockOffset: uint64(min(w.lastBlock, 0)), lastBlockOffset: uint64(w.lastBlock),
	}
	for _, field := range slices.Sorted(maps.Keys(numbers)) {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, field, protowire.VarintType), numbers[field])
	}
	fields = appendField(fields, comparatorClass, []byte("org.apache.hudi.io.storage.HoodieHBaseKVComparator"))
	trailer := make([]byte, trailerSize)
	copy(trailer, protowire.AppendBytes([]byte(trailerMagic), fields))
	const minorVersion = 3 // whose trailer is in Protobuf
	binary.BigEndian.PutUint32(trailer[trailerSize-4:], minorVersion<<24|majorVersion)
	if w.size += trailerSize; w.err == nil {
		_, w.err = w.out.Write(trailer)
	}
	return w.err
}

func (w *Writer) fileInfo(info map[string]string) []byte {
	const zeroInt, zeroLong = "\x00\x00\x00\x00", "\x00\x00\x00\x00\x00\x00\x00\x00"
	all := map[string]string{
		versionsKey: withVersions, "MAX_MEMSTORE_TS_KEY": zeroLong,
		"hfile.AVG_KEY_LEN": zeroInt, "hfile.AVG_VALUE_LEN": zeroInt, "hfile.CREATE_TIME_TS": zeroLong,
	}
	if maps.Copy(all, info); w.entries > 0 {
		all["hfile.LASTKEY"] = string(appendKey(nil, w.last))
	}
	var pairs []byte
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pairs = appendField(pairs, 1, appendField(appendField(nil, 1, []byte(name)), 2, []byte(all[name])))
	}
	return protowire.AppendBytes([]byte(fileInfoPrefix), pairs)
}

const (
	fileInfoPrefix            = "PBUF"
	versionsKey, withVersions = "KEY_VALUE_VERSION", "\x00\x00\x00\x01"
)
