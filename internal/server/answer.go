package server

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/query/explore"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/output"
	"edgelog/store/record"
)

const (
	// sendBytes is when a buffer goes out. A usual page is smaller, and so is one write.
	sendBytes = 64 << 10

	// sendDelay is when a frame goes out unfilled, so that a slow search shows what it has found.
	sendDelay = 200 * time.Millisecond

	nextHeader       = "Edgelog-Next"
	incompleteHeader = "Edgelog-Incomplete"
)

// An envelope is what surrounds the formatted records of a reply.
type envelope uint8

const (
	document envelope = iota // {"records":[…],"next":…}
	lines                    // bare lines, with the ending in headers or trailers
	frames                   // see api.Frame
)

// An answer streams one query's records to a client.
type answer struct {
	w        http.ResponseWriter
	query    *api.Query
	envelope envelope

	buffer   []byte
	buffered int // findings in buffer
	last     explore.Cursor
	gaps     []scan.Gap // so far; each frame has them, in case it is the last to get through
	sentAt   time.Time
	started  bool // some of the reply has gone
	broken   bool // the client has left or stalled
}

var answers = sync.Pool{New: func() any { return &answer{buffer: make([]byte, 0, sendBytes+4<<10)} }}

func newAnswer(w http.ResponseWriter, r *http.Request, q *api.Query) *answer {
	a := answers.Get().(*answer)
	*a = answer{w: w, query: q, buffer: a.buffer[:0]}
	switch {
	case r.Header.Get("Accept") == api.FramesType:
		a.envelope, a.sentAt = frames, time.Now()
		w.Header().Set("Content-Type", api.FramesType)
	case q.Format == output.JSON:
		a.envelope, a.buffer = document, append(a.buffer, `{"records":[`...)
		reply.MarkJSON(w)
	case q.Format == output.CSV:
		a.envelope = lines
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	default:
		a.envelope = lines
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	return a
}

func (a *answer) release() {
	if cap(a.buffer) <= 4*sendBytes {
		*a = answer{buffer: a.buffer}
		answers.Put(a)
	}
}

// makeRoom sends before a record is appended, so that the last one always travels with the ending.
func (a *answer) makeRoom() error {
	if len(a.buffer) >= sendBytes || a.envelope == frames && a.buffered > 0 && time.Since(a.sentAt) > sendDelay {
		if err := a.send(nil); err != nil {
			a.broken = true
			return err
		}
	}
	if a.envelope == document && (a.started || a.buffered > 0) {
		a.buffer = append(a.buffer, ',')
	}
	a.buffered++
	return nil
}

func (a *answer) add(f *explore.Finding) error {
	if err := a.makeRoom(); err != nil {
		return err
	}
	if a.envelope == document {
		a.buffer = a.query.AppendFinding(a.buffer, f, ',')
		a.buffer = a.buffer[:len(a.buffer)-1]
	} else {
		a.buffer = a.query.AppendFinding(a.buffer, f, '\n')
	}
	a.last = f.Cursor()
	return nil
}

// addLines adds a record that its caller spells.
func (a *answer) addLines(place record.Place, appendLines func([]byte) []byte) error {
	if err := a.makeRoom(); err != nil {
		return err
	}
	a.buffer, a.last = appendLines(a.buffer), explore.Cursor{After: place}
	return nil
}

// ending says how the answer ends after its search did. It returns the search's error if nothing has been sent.
func (a *answer) ending(next *record.Place, incomplete []scan.Gap, err error) (api.End, error) {
	end := api.End{Omissions: api.Omitting(incomplete)}
	switch {
	case err == nil && next != nil:
		end.Next = explore.Cursor{After: *next, Origin: a.last.Origin}.String()
	case err == nil:
	case a.broken || reply.IsStopping(err) && (a.started || a.envelope == frames):
		panic(http.ErrAbortHandler) // the reply must not look whole
	case !a.started:
		return end, err
	default:
		end = api.End{Next: a.last.String(), Omissions: api.Omitting(append(incomplete, stoppedEarly(err)))}
	}
	return end, nil
}

func stoppedEarly(err error) scan.Gap {
	return scan.Gapf(scan.Stopped, "the query stopped early: %v", err)
}

func (a *answer) finish(end api.End) {
	switch a.envelope {
	case document:
		a.buffer = appendEnd(a.buffer, end)
	case lines:
		a.setEndHeaders(end)
	}
	if !a.started && a.envelope != frames {
		a.w.Header()["Content-Length"] = []string{strconv.Itoa(len(a.buffer))}
	}
	_ = a.send(&end) // nobody is left to tell
}

func appendEnd(dst []byte, end api.End) []byte {
	dst = append(dst, ']')
	if end.Next != "" {
		dst = record.AppendQuoted(append(dst, `,"next":`...), end.Next)
	}
	if len(end.Notes) > 0 {
		dst = appendTexts(append(dst, `,"notes":`...), end.Notes)
	}
	if len(end.Keys) > 0 {
		dst = reply.AppendList(append(dst, `,"keys":`...), end.Keys, func(dst []byte, key int) []byte { return strconv.AppendInt(dst, int64(key), 10) })
	}
	if len(end.Incomplete) > 0 {
		dst = appendTexts(append(dst, `,"incomplete":`...), end.Incomplete)
		dst = reply.AppendList(append(dst, `,"gaps":`...), end.Gaps, appendGap)
	}
	return append(dst, "}\n"...)
}

func appendGap(dst []byte, gap api.Gap) []byte {
	text, _ := json.Marshal(gap) // it has only strings, numbers and times of records
	return append(dst, text...)
}

func (a *answer) setEndHeaders(end api.End) {
	prefix := ""
	if a.started {
		prefix = http.TrailerPrefix
	}
	if end.Next != "" {
		a.w.Header().Set(prefix+nextHeader, end.Next)
	}
	for _, gap := range end.Incomplete {
		a.w.Header().Add(prefix+incompleteHeader, output.Escape(gap))
	}
}

func (a *answer) send(end *api.End) error {
	records, count := a.buffer, a.buffered
	a.buffer, a.buffered, a.started, a.sentAt = a.buffer[:0], 0, true, time.Now()
	reply.CutOffIfStalled(a.w)
	if a.envelope != frames {
		_, err := a.w.Write(records)
		return err
	}
	frame := api.Frame{Records: count, Now: a.query.Now.UnixNano(), End: end}
	if end == nil {
		frame.Omissions = api.Omitting(a.gaps)
	}
	if count > 0 {
		frame.Cursor = a.last.String()
	}
	if err := api.WriteFrame(a.w, frame, records); err != nil || end != nil {
		return err
	}
	return http.NewResponseController(a.w).Flush()
}

func appendTexts(dst []byte, texts []string) []byte {
	return reply.AppendList(dst, texts, record.AppendQuoted)
}
