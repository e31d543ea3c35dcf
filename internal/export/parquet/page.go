package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// writeChunk writes the column's pages of the row group in hand.
func (c *Column) writeChunk() format.ColumnChunk {
	w := c.writer
	meta := format.ColumnMetaData{Type: c.kind.physical(), PathInSchema: []string{c.name}, Codec: format.Zstd, NumValues: int64(w.rows),
		Encoding: []format.Encoding{format.RLE}, DataPageOffset: w.offset, Statistics: c.statistics()}
	hasDirect := len(c.indexes) < c.count || c.count == 0
	if len(c.indexes) > 0 {
		meta.DictionaryPageOffset, meta.Encoding = w.offset, append(meta.Encoding, format.Plain)
		w.writePage(format.PageHeader{Type: format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(c.entries)), Encoding: format.Plain})}, c.dictionary, &meta)
		end := w.rows
		if meta.DataPageOffset = w.offset; hasDirect {
			end = c.direct.start
		}
		c.writeData(&c.indexed, end, format.RLEDictionary, c.appendIndexes, &meta)
	}
	switch {
	case len(c.ints) > 0:
		c.writeData(&c.direct, w.rows, format.DeltaBinaryPacked, c.appendInts, &meta)
	case hasDirect:
		c.writeData(&c.direct, w.rows, format.Plain, c.appendValues, &meta)
	}
	return format.ColumnChunk{MetaData: meta}
}

// statistics let a reader skip row groups by time.
func (c *Column) statistics() format.Statistics {
	s := format.Statistics{NullCount: int64(c.writer.rows - c.count)}
	if len(c.ints) > 0 {
		s.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(slices.Min(c.ints)))
		s.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(slices.Max(c.ints)))
	}
	return s
}

func (c *Column) writeData(l *levels, end int, encoding format.Encoding, appendValues func([]byte) []byte, meta *format.ColumnMetaData) {
	w := c.writer
	l.skipTo(end)
	w.page = appendValues(append(binary.LittleEndian.AppendUint32(w.page[:0], uint32(len(l.runs))), l.runs...))
	header := format.DataPageHeader{NumValues: int32(end - l.start), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	header.Statistics.NullCount = int64(end - l.start - len(c.indexes))
	if l == &c.direct {
		header.Statistics.NullCount = int64(end - l.start - (c.count - len(c.indexes)))
	}
	w.writePage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, w.page, meta)
	if !slices.Contains(meta.Encoding, encoding) {
		meta.Encoding = append(meta.Encoding, encoding)
	}
}

// appendIndexes writes one bit-packed run of whole bytes, in which ZSTD finds more than in tighter bits.
func (c *Column) appendIndexes(dst []byte) []byte {
	width, groups := 1, (len(c.indexes)+7)/8
	if len(c.entries) > 256 {
		width = 2
	}
	dst = binary.AppendUvarint(append(dst, byte(8*width)), uint64(groups)<<1|1)
	for _, index := range c.indexes {
		if dst = append(dst, byte(index)); width == 2 {
			dst = append(dst, byte(index>>8))
		}
	}
	return append(dst, make([]byte, (8*groups-len(c.indexes))*width)...)
}

func (c *Column) appendInts(dst []byte) []byte {
	w := c.writer
	var err error
	w.compressed, err = new(delta.BinaryPackedEncoding).EncodeInt64(w.compressed, c.ints)
	w.err = errors.Join(w.err, err)
	return append(dst, w.compressed...)
}

func (c *Column) appendValues(dst []byte) []byte {
	if c.kind != Bool {
		return append(dst, c.values...)
	}
	for i, value := range c.values {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= value << (i % 8)
	}
	return dst
}
