package server

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/store"
	"edgelog/store/record"
)

func (s *Server) tail(w http.ResponseWriter, r *http.Request) error {
	q, from, err := decodeTail(r, api.TailParams)
	if err != nil {
		return err
	}
	q.Fleet = s.isFleet
	f := &feed{w: w, query: q, spell: q.AppendRecord, inFrames: r.Header.Get("Accept") == api.FramesType}
	if from == nil {
		f.header = q.AppendHeader(nil)
	}
	if q.ViewName != "" {
		err = s.tailView(r, f, from)
	} else {
		err = s.store.Tail(r.Context(), q.Query, from, f.send)
	}
	switch {
	case reply.IsStopping(err) || f.broken:
		panic(http.ErrAbortHandler) // clients take that as a reason to ask again
	case !f.started:
		return err
	case f.inFrames:
		_ = api.WriteFrame(w, api.Frame{Error: reply.Explain(err)}, nil)
	default:
		_, _ = fmt.Fprintf(w, "event: failure\ndata: {\"error\":%s}\n\n", record.AppendQuoted(nil, reply.Explain(err)))
	}
	return nil
}

// decodeTail also gives the bookmark of a tail that broke off.
func decodeTail(r *http.Request, params api.Params[api.Query]) (q *api.Query, from *store.Bookmark, err error) {
	q = api.NewTail(time.Now())
	err = decode(r, params, q)
	if id := r.Header.Get(api.BookmarkHeader); err == nil && id != "" {
		from, err = store.ParseBookmark(id)
	}
	return q, from, err
}

// A feed writes a tail's batches as server-sent events, or as frames.
type feed struct {
	w        http.ResponseWriter
	query    *api.Query
	spell    func([]byte, *store.Record) []byte
	inFrames bool
	header   []byte // until it is sent

	started, broken bool
}

func (f *feed) send(batch *store.Delivery) (err error) {
	reply.CutOffIfStalled(f.w)
	if f.inFrames {
		f.start(api.FramesType)
		err = f.writeFrame(batch)
	} else {
		f.start("text/event-stream")
		_, err = f.w.Write(f.events(batch))
	}
	if f.header = nil; err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	f.broken = err != nil
	return err
}

func (f *feed) start(contentType string) {
	if !f.started {
		f.started = true
		f.w.Header().Set("Content-Type", contentType)
		f.w.Header().Set("Cache-Control", "no-store")
	}
}

func (f *feed) writeFrame(batch *store.Delivery) error {
	text := f.header
	for i := range batch.Records {
		text = f.spell(text, &batch.Records[i])
	}
	return api.WriteFrame(f.w, api.Frame{Records: len(batch.Records), Cursor: batch.Bookmark.String(), Omissions: api.Omitting(batch.Incomplete)}, text)
}

// events puts the bookmark in the batch's last record, so that a reader gets both or neither.
func (f *feed) events(batch *store.Delivery) (events []byte) {
	for _, gap := range api.Omitting(batch.Incomplete).Gaps {
		events = append(record.AppendQuoted(append(events, "event: incomplete\ndata: "...), gap.Message), "\n\n"...)
		events = append(appendGap(append(events, "event: gap\ndata: "...), gap), "\n\n"...)
	}
	if len(f.header) > 0 {
		events = append(appendData(append(events, "event: header\n"...), f.header), '\n')
	}
	var text []byte
	for i := range batch.Records {
		if i > 0 {
			events = append(events, '\n')
		}
		text = f.spell(text[:0], &batch.Records[i])
		events = appendData(events, text)
	}
	return fmt.Appendf(events, "id: %s\n\n", batch.Bookmark)
}

// appendData makes every line of text a line of data, so that no record can pass for an event.
// The format ends a line at a carriage return too.
func appendData(events, text []byte) []byte {
	for line := range bytes.Lines(text) {
		for part := range bytes.SplitSeq(bytes.TrimRight(line, "\r\n"), []byte{'\r'}) {
			events = append(append(append(events, "data: "...), part...), '\n')
		}
	}
	return events
}
