package parquet

import (
	"errors"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
)

// patcher applies edits to one chunk at a time.
type patcher struct {
	pageDecoder
	old, fresh, spliced page
	renumbered          []int32
	live                column.Values
	oldRows, freshRows  rowIndex
}

var patchers = sync.Pool{New: func() any { return new(patcher) }}

func (p *patcher) patch(w *chunkWriter, l *leaf, old chunk, edits []Edit, fresh leafRows) (chunk, error) {
	p.reset(l, old.codec, old.slots)
	switch {
	case len(old.pages) == 0:
		return old, errors.New("the page index is missing")
	case old.pages[0].nan:
		// With no column index, nothing is known of the pages that would be copied.
		return p.reencode(w, old, edits, fresh)
	case len(edits) == 0:
		return old, nil
	case old.dictionarySize > 0:
		return p.patchIndexed(w, old, edits, fresh)
	}
	return p.patchPlain(w, old, edits, fresh)
}

func (p *patcher) setFresh(fresh leafRows) page {
	p.fresh.reset(p.leaf, false)
	p.fresh.data = appendPlain(p.fresh.data, &fresh.Values)
	return page{levels: fresh.levels, data: p.fresh.data, width: p.leaf.width}
}

// patchPlain re-encodes the pages that change, and copies the others.
func (p *patcher) patchPlain(w *chunkWriter, old chunk, edits []Edit, fresh leafRows) (chunk, error) {
	replacements := p.setFresh(fresh)
	w.begin(p.leaf, old.codec)
	copied, first := 0, 0 // pages before the first change are copied only once there is one
	var stored []storedPage
	for data := old.data; len(stored) < len(old.pages); {
		info := old.pages[len(stored)]
		next, err := parsePage(data)
		if err != nil {
			return old, err
		}
		stored, data = append(stored, next), data[len(next.whole):]
		n, replaced := 0, 0
		for ; n < len(edits) && int(edits[n].Row) < first+info.rows; n++ {
			replaced += int(flag(!edits[n].Delete))
		}
		changed := false
		if n > 0 {
			content, err := p.decodeCounted(&next, info)
			if err != nil {
				return old, err
			}
			own, _ := replacements.cut(p.leaf, replaced) // we built it
			if changed, err = p.splice(content, first, edits[:n], own); err != nil {
				return old, err
			}
		}
		if edits, first = edits[n:], first+info.rows; !changed {
			continue
		}
		for ; copied < len(stored)-1; copied++ {
			w.copyPage(&stored[copied], old.pages[copied])
		}
		if copied++; p.spliced.rows > 0 {
			w.writePage(&p.spliced)
		}
	}
	if copied == 0 {
		return old, nil
	}
	for ; copied < len(stored); copied++ {
		w.copyPage(&stored[copied], old.pages[copied])
	}
	return w.end(), nil
}

func (p *patcher) decodeCounted(stored *storedPage, info pageInfo) (page, error) {
	content, err := p.decode(stored)
	if err == nil && (content.rows != info.rows || stored.header.Type != format.DataPage) {
		err = errors.New("an offset index does not match its pages")
	}
	return content, err
}

// decodeAll sets p.old to all the pages of a chunk, joined.
func (p *patcher) decodeAll(old chunk) error {
	p.old.reset(p.leaf, old.dictionarySize > 0)
	if old.dictionarySize > 0 {
		stored, err := parsePage(old.data)
		if err == nil {
			err = p.decodeDictionary(&stored)
		}
		if err != nil {
			return err
		}
	}
	data := old.data[old.dictionarySize:]
	for _, info := range old.pages {
		stored, err := parsePage(data)
		if err != nil {
			return err
		}
		content, err := p.decodeCounted(&stored, info)
		if err != nil || content.indexed != p.old.indexed {
			return errors.Join(err, errors.New("a page cannot be decoded like the rest of its chunk"))
		}
		p.old.add(p.leaf, content)
		data = data[len(stored.whole):]
	}
	return nil
}

// reencode applies edits to a chunk that has no statistics, and encodes it anew.
func (p *patcher) reencode(w *chunkWriter, old chunk, edits []Edit, fresh leafRows) (chunk, error) {
	if err := p.decodeAll(old); err != nil {
		return old, err
	}
	all := p.old
	if all.indexed {
		p.live.Clear(p.leaf.width)
		p.live.AddTaken(&p.dictionary, column.As[int32](all.data))
		all = page{levels: all.levels, data: appendPlain(nil, &p.live), width: p.leaf.width}
	}
	changed, err := p.splice(all, 0, edits, p.setFresh(fresh))
	if changed {
		all = p.spliced
	}
	p.live.Clear(p.leaf.width)
	if err == nil {
		_, err = readPlain(&p.live, all.data, all.values)
	}
	if err != nil {
		return old, err
	}
	return w.encode(p.leaf, []leafRows{{all.levels, p.live}}), nil
}

// patchIndexed edits a chunk's indexes without looking up their values, then prunes the dictionary.
func (p *patcher) patchIndexed(w *chunkWriter, old chunk, edits []Edit, fresh leafRows) (chunk, error) {
	if err := p.decodeAll(old); err != nil {
		return old, err
	}
	entries := p.dictionary.Count()
	w.set.Reset(p.leaf.width, entries)
	w.indexes = w.indexes[:0]
	if w.set.InsertAll(&p.dictionary, column.Extend(&w.indexes, entries)); w.set.Len() != entries {
		return old, errors.New("a dictionary repeats a value")
	}
	freshIndexes := column.Extend(&w.indexes, fresh.values)
	w.set.InsertAll(&fresh.Values, freshIndexes)
	changed, err := p.splice(p.old, 0, edits, page{fresh.levels, column.BytesOf(freshIndexes), indexWidth, true})
	if !changed || err != nil {
		return old, err
	}
	indexes := column.As[int32](p.spliced.data)
	dictionary := p.prune(&w.set.Values, indexes)
	if n := dictionary.Count(); n > 0 && n <= len(indexes)/2 && len(dictionary.Data) <= 2*maxDictionaryBytes {
		return w.write(p.leaf, w.layout.codec, dictionary, []leafRows{{p.spliced.levels, column.Values{Width: indexWidth, Data: p.spliced.data}}}), nil
	}
	var values column.Values
	values.Clear(p.leaf.width)
	values.AddTaken(dictionary, indexes)
	return w.write(p.leaf, w.layout.codec, nil, []leafRows{{p.spliced.levels, values}}), nil
}

// prune drops the entries that no index refers to, and renumbers the indexes.
func (p *patcher) prune(dictionary *column.Values, indexes []int32) *column.Values {
	p.renumbered = p.renumbered[:0]
	renumbered := column.Extend(&p.renumbered, dictionary.Count())
	clear(renumbered)
	for _, i := range indexes {
		renumbered[i] = 1
	}
	if !slices.Contains(renumbered, 0) {
		return dictionary
	}
	p.live.Clear(dictionary.Width)
	for i, used := range renumbered {
		if used == 1 {
			renumbered[i] = int32(p.live.Count())
			p.live.Add(dictionary.At(i))
		}
	}
	for at, i := range indexes {
		indexes[at] = renumbered[i]
	}
	return &p.live
}
