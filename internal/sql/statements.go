package sql

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

func text(s string) value.Value { return value.OfString(value.Text, s) }

func (p *plan) showTables() *Statement {
	return &Statement{Columns: []string{"name"}, run: func(_ context.Context, emit Emit) (err error) {
		names := p.db.Streams()
		for i := 0; i < len(names) && err == nil; i++ {
			err = emit([]value.Value{text(names[i])})
		}
		return err
	}}
}

func (p *plan) describe(name *syntax.Expr) *Statement {
	read := p.openTable(name)
	return &Statement{Columns: []string{"column", "type", "records"}, run: func(ctx context.Context, emit Emit) error {
		all, err := read.table.Describe(ctx, p.db)
		if err == nil {
			err = read.checkTable()
		}
		for i := 0; i < len(all) && err == nil; i++ {
			err = emit([]value.Value{text(all[i].Name), text(strings.Join(all[i].Kinds, ", ")), value.Of(value.Int, all[i].Records)})
		}
		return err
	}}
}

// explain runs the query, since only that shows what it reads.
func (p *plan) explain(query *Statement) *Statement {
	return &Statement{Columns: []string{"step", "detail"}, run: func(ctx context.Context, emit Emit) error {
		began, rows := time.Now(), 0
		err := query.run(ctx, func([]value.Value) error {
			rows++
			return nil
		})
		lines := query.steps()
		if len(p.scans) > 0 {
			read := p.stats()
			lines = append(lines, line{"read", fmt.Sprintf("%s, %s, %s; downloaded %s", units.Count(read.Segments, "segment"),
				units.Count(read.Blocks, "block"), units.Count(read.Bytes, "byte"), units.Count(read.Downloaded, "byte"))})
		}
		lines = append(lines, line{"answer", fmt.Sprintf("%s in %v", units.Count(rows, "row"), time.Since(began).Round(10*time.Microsecond))})
		for i := 0; i < len(lines) && err == nil; i++ {
			err = emit([]value.Value{text(lines[i].step), text(lines[i].detail)})
		}
		return err
	}}
}

// insert stores each row as a JSON record, which is read as any other is.
func (p *plan) insert(source *syntax.Statement, device string) *Statement {
	var lines []byte
	for _, row := range source.Rows {
		if lines = p.appendRecord(lines, source.Columns, row); len(lines) > parse.MaxRecordBytes {
			syntax.Fail(row[0].At, "the rows are too large for INSERT: use ingest")
		}
	}
	options := ingest.AppendOptions{Stream: source.Table.Name, Options: parse.Options{Device: device, Zone: p.env.Now.Location()}}
	return &Statement{Columns: []string{"inserted"}, Writes: true, run: func(ctx context.Context, emit Emit) error {
		result, err := p.db.Append(ctx, bytes.NewReader(lines), options)
		if err != nil {
			return err
		}
		for _, refusal := range result.Refused {
			p.refused = append(p.refused, scan.Gapf(scan.Refused, "row %d was refused: %s", refusal.Line, refusal.Reason))
		}
		if result.Duplicates > 0 {
			p.notes.add(units.Count(result.Duplicates, "duplicate") + " dropped")
		}
		return emit([]value.Value{value.Of(value.Int, int64(result.Accepted))})
	}}
}

func (p *plan) appendRecord(dst []byte, columns, row []*syntax.Expr) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i, column := range columns {
		v := p.constant(row[i])
		if column.Name == "ts" && v.Kind != value.Null {
			if v = v.ToTime(p.env.Now); v.Kind == value.Null {
				syntax.Fail(row[i].At, "%s is not a time: write it like '2026-12-29 10:00' or now()", row[i])
			}
		}
		if v.Kind == value.Null {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = v.AppendJSON(append(record.AppendQuoted(dst, strings.TrimPrefix(column.Name, "fields.")), ':'), time.UTC)
	}
	return append(dst, "}\n"...)
}
