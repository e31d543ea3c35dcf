// Package parquet writes Parquet files of flat, optional columns, a column at a time and in bounded memory.
//
// It takes the format's structures and encodings from parquet-go, but not that library's writer,
// which is several megabytes of code and keeps buffers for every column however sparse.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic = "PAR1"
	// createdBy has the form that Java's readers parse. The version is this writer's.
	createdBy = "edgelog version 1.0.0 (build none)"
)

// A Type is that of a column's values.
type Type uint8

// The types.
const (
	Text      Type = iota // UTF-8
	Int                   // 64 bits
	Timestamp             // an Int of microseconds since 1970, in UTC
	Float                 // 64 bits
	Bool
)

func (t Type) physical() format.Type {
	return [...]format.Type{Text: format.ByteArray, Int: format.Int64, Timestamp: format.Int64, Float: format.Double, Bool: format.Boolean}[t]
}

// A Writer writes one file. Add its columns first. Then set the values of some rows, column by column,
// and call EndRows, as often as needed. It is not safe for concurrent use.
type Writer struct {
	out        io.Writer
	offset     int64
	groupBytes int
	columns    []*Column

	rows, held int // of the row group in hand; held is bytes
	totalRows  int64
	groups     int
	described  bytes.Buffer // the groups' metadata, encoded at once because that is a tenth of the size

	zstd             *zstd.Encoder
	page, compressed []byte
	err              error
}

// NewWriter starts a file whose row groups end when their values take groupBytes of memory.
func NewWriter(out io.Writer, groupBytes int) *Writer {
	w := &Writer{out: out, groupBytes: groupBytes}
	w.zstd, w.err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10),
		zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
	w.write([]byte(magic))
	return w
}

// Add adds a column.
func (w *Writer) Add(name string, t Type) *Column {
	c := &Column{writer: w, name: name, kind: t, plain: t != Text && t != Float}
	w.columns = append(w.columns, c)
	return c
}

// EndRows ends count rows. A column that was given no value for one of them has NULL there.
func (w *Writer) EndRows(count int) error {
	if w.rows += count; w.held >= w.groupBytes {
		w.endGroup()
	}
	return w.err
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.offset += int64(len(data))
	}
}

var protocol thrift.CompactProtocol

func (w *Writer) endGroup() {
	if w.rows == 0 || w.err != nil {
		return
	}
	group, room := format.RowGroup{NumRows: int64(w.rows), FileOffset: w.offset, Ordinal: int16(w.groups)}, 0
	for _, c := range w.columns {
		chunk := c.writeChunk()
		group.Columns, group.TotalByteSize, room = append(group.Columns, chunk), group.TotalByteSize+chunk.MetaData.TotalUncompressedSize, room+c.room()
	}
	group.TotalCompressedSize = w.offset - group.FileOffset
	w.err = errors.Join(w.err, thrift.NewEncoder(protocol.NewWriter(&w.described)).Encode(&group))
	for _, c := range w.columns {
		c.reset(room > 2*w.groupBytes) // or each column in turn could grow to a whole group
	}
	w.totalRows, w.groups, w.rows, w.held = w.totalRows+int64(w.rows), w.groups+1, 0, 0
}

// writePage compresses and writes a page, and counts it in its chunk.
func (w *Writer) writePage(header format.PageHeader, body []byte, chunk *format.ColumnMetaData) {
	w.compressed = w.zstd.EncodeAll(body, w.compressed[:0])
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(w.compressed))
	encoded, err := thrift.Marshal(&protocol, &header)
	w.err = errors.Join(w.err, err)
	w.write(encoded)
	w.write(w.compressed)
	chunk.TotalUncompressedSize += int64(len(encoded) + len(body))
	chunk.TotalCompressedSize += int64(len(encoded) + len(w.compressed))
}

// Close writes the last row group and the footer.
func (w *Writer) Close() error {
	w.endGroup()
	schema := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(w.columns)))}}
	var orders []format.ColumnOrder
	for _, c := range w.columns {
		schema, orders = append(schema, c.element()), append(orders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	// This is a format.FileMetaData, field by field because its row groups are encoded already.
	var piece bytes.Buffer
	fields, start := protocol.NewWriter(&piece), w.offset
	values, previous := thrift.NewEncoder(fields), int16(0)
	field := func(id int16, t thrift.Type) error {
		step := id - previous
		previous = id
		return fields.WriteField(thrift.Field{ID: step, Type: t, Delta: true})
	}
	w.err = errors.Join(w.err,
		field(1, thrift.I32), fields.WriteInt32(1),
		field(2, thrift.LIST), values.Encode(schema),
		field(3, thrift.I64), fields.WriteInt64(w.totalRows),
		field(4, thrift.LIST), fields.WriteList(thrift.List{Size: int32(w.groups), Type: thrift.STRUCT}))
	w.write(piece.Bytes())
	w.write(w.described.Bytes())
	piece.Reset()
	w.err = errors.Join(w.err,
		field(6, thrift.BINARY), fields.WriteString(createdBy),
		field(7, thrift.LIST), values.Encode(orders),
		fields.WriteField(thrift.Field{Type: thrift.STOP}))
	w.write(piece.Bytes())
	w.write(append(binary.LittleEndian.AppendUint32(nil, uint32(w.offset-start)), magic...))
	return w.err
}

func (c *Column) element() format.SchemaElement {
	e := format.SchemaElement{Name: c.name, Type: thrift.New(c.kind.physical()), RepetitionType: thrift.New(format.Optional)}
	switch c.kind {
	case Text:
		e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.UTF8), &format.StringType{}
	case Timestamp:
		e.ConvertedType = thrift.New(deprecated.TimestampMicros)
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	}
	return e
}
