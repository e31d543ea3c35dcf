package api

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

const (
	// FramesType, in Accept, asks for a query's reply in frames.
	FramesType = "application/vnd.edgelog.frames"

	// ResumeHeader marks a query that continues a broken one. It holds the Now and Cursor of
	// the last whole frame, with a space between. Now lets "since=15m" keep its meaning.
	ResumeHeader = "Edgelog-Resume"

	// NoteHeader holds a percent-encoded note on a request's filters, such as a field that no record has.
	NoteHeader = "Edgelog-Note"

	// maxFrameBytes is far above any real frame: one record with every byte escaped is 6 MiB.
	maxFrameBytes = 16 << 20
)

// A Frame describes a run of whole, formatted records. On the wire it is one line of JSON, then
// those bytes. A client prints only whole frames, so it knows where to resume if the reply breaks off.
type Frame struct {
	Bytes   int    `json:"bytes"`
	Records int    `json:"records"`
	Cursor  string `json:"cursor,omitempty"` // of the last record
	Now     int64  `json:"now"`              // when the query began, in nanoseconds since 1970
	End     *End   `json:"end,omitempty"`    // only in the last frame, which also has the last record

	Omissions        // what the reply has left out so far
	Error     string `json:"error,omitempty"` // ends a tail, which has no End and whose cursor is a bookmark
}

// End says what an answer left out.
type End struct {
	Next  string   `json:"next,omitempty"`
	Notes []string `json:"notes,omitempty"`
	Keys  []int    `json:"keys,omitempty"` // of an answer to SQL
	Omissions
}

// WriteFrame sends one frame.
func WriteFrame(w io.Writer, frame Frame, records []byte) error {
	frame.Bytes = len(records)
	if err := json.NewEncoder(w).Encode(frame); err != nil {
		return err
	}
	_, err := w.Write(records)
	return err
}

// ReadFrame reads one frame, and puts its records in buffer.
func ReadFrame(r *bufio.Reader, buffer []byte) (frame Frame, records []byte, err error) {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return frame, nil, err
	}
	if json.Unmarshal(line, &frame) != nil || frame.Bytes < 0 || frame.Bytes > maxFrameBytes {
		return frame, nil, fmt.Errorf("%.40q does not start a frame", line)
	}
	records = slices.Grow(buffer[:0], frame.Bytes)[:frame.Bytes]
	_, err = io.ReadFull(r, records)
	return frame, records, err
}
