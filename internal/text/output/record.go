// Package output formats records and tables for terminals, scripts and spreadsheets.
package output

import (
	"time"

	"edgelog/internal/query/explore"
	"edgelog/store/record"
)

// A Format is a way to print records.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	Raw  Format = "raw"
	CSV  Format = "csv"
)

// A Style says how to print records.
type Style struct {
	explore.View
	Format Format
	Meta   bool           // records have only time, device, type, level and module
	Fleet  bool           // records have a gateway
	Zone   *time.Location // for Text; the other formats use UTC
	Zoned  bool           // CSV has its times in Zone too
	Color  bool           // for Text
	Unfold bool           // for Text: a message's further lines follow its record
}

// AppendHeader appends what comes before the first record.
func (s *Style) AppendHeader(dst []byte) []byte {
	if s.Format != CSV {
		return dst
	}
	if dst = append(dst, "ts,"...); s.Fleet {
		dst = append(dst, "gateway,"...)
	}
	if s.Meta {
		return append(dst, "device,type,level,module"+s.viewColumns()+"\n"...)
	}
	return append(dst, "device,type,level,module,msg,seq,received,fields"+s.viewColumns()+"\n"...)
}

// AppendRecord appends one record and a line end.
func (s *Style) AppendRecord(dst []byte, r *record.Record) []byte {
	return append(s.appendBare(dst, r), '\n')
}

func (s *Style) appendBare(dst []byte, r *record.Record) []byte {
	switch s.Format {
	case Text:
		dst = s.appendText(dst, r)
	case JSON:
		dst = r.AppendJSON(dst)
	case Raw:
		dst = append(dst, r.Raw...)
	case CSV:
		dst = s.appendRow(dst, r)
	}
	return dst
}
