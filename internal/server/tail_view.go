package server

import (
	"net/http"

	"edgelog/internal/api/access"
	"edgelog/internal/server/port"
	"edgelog/internal/text/output"
	"edgelog/internal/view"
	"edgelog/store"
)

// A viewFeed spells a view's records, and hands them to the feed as lines that are ready to send.
type viewFeed struct {
	*feed
	begin       func() (done func(), err error)
	printer     view.Printer
	needsHeader bool
	lines       []store.Record
}

func (s *Server) tailView(r *http.Request, f *feed, from *store.Bookmark) error {
	v, err := s.findView(access.Of(r.Context()), f.query)
	if err != nil {
		return err
	}
	views := &viewFeed{feed: f, printer: view.Printer{Info: &v.Info, Style: &f.query.Style}, needsHeader: from == nil,
		begin: func() (func(), error) { return port.Queue(r.Context(), s.renderings) }}
	f.header, f.spell = nil, func(dst []byte, line *store.Record) []byte { return append(dst, line.Raw...) }
	if f.query.Format == output.CSV {
		views.addHeader()
	}
	return v.Follow(r.Context(), s.store, view.Request{Query: f.query.Query}, from, views)
}

func (f *viewFeed) addHeader() {
	if f.needsHeader {
		f.header, f.needsHeader = f.printer.AppendHeader(nil), false
	}
}

func (f *viewFeed) Begin() (func(), error) { return f.begin() }

func (f *viewFeed) Add(records []view.Record) {
	f.printer.Fit(records)
	f.addHeader()
	for i := range records {
		f.lines = append(f.lines, store.Record{Raw: string(f.printer.Append(nil, &records[i]))})
	}
}

func (f *viewFeed) Send(bookmark store.Bookmark, incomplete []store.Gap) error {
	batch := store.Delivery{Records: f.lines, Incomplete: incomplete, Bookmark: bookmark}
	f.lines = nil
	return f.send(&batch)
}
