package syslog

import (
	"errors"
	"io"
	"os"
	"time"

	"edgelog/internal/parse"
)

const (
	bufferBytes = 4 << 10
	// A message that outgrows its connection's buffer borrows one of a few larger ones.
	longBytes     = 64 << 10
	longBuffers   = 16
	hugeBytes     = parse.MaxRecordBytes + 16
	hugeBuffers   = 1
	borrowTimeout = 30 * time.Second

	// stallTimeout is how long a line waits for its end. Some senders write none.
	stallTimeout = 3 * time.Second
)

// A streamReader takes the messages of one connection.
type streamReader struct {
	*streams
	framer
	sender string
	stream io.Reader
	drain  *drain

	own, data []byte        // data is what is read and not taken; it starts own or a borrowed buffer
	lender    chan struct{} // of the borrowed buffer
	returnBy  time.Time
}

func (r *streamReader) readAll(heard func()) {
	r.data = r.own
	defer r.giveBack()
	for {
		r.drain.before(r.deadline())
		n, err := r.stream.Read(r.data[len(r.data):cap(r.data)])
		if r.data = r.data[:len(r.data)+n]; n > 0 {
			r.takeMessages()
			heard()
		}
		if err == nil {
			continue
		}
		timedOut := errors.Is(err, os.ErrDeadlineExceeded)
		if timedOut && r.drain.wasWoken() {
			continue
		}
		_, start := r.header(r.data)
		r.add(r.unfinished(r.data), r.sender)
		if start > 0 {
			r.feed.Warn("%s broke off in the middle of a message; what came is stored", r.sender)
		}
		if r.data = r.data[:0]; !timedOut || start > 0 || r.drain.isDraining() {
			return
		}
		r.giveBack()
	}
}

// deadline is zero unless the sender has stopped where waiting costs something.
func (r *streamReader) deadline() time.Time {
	if r.lender != nil {
		return r.returnBy
	}
	if _, start := r.header(r.data); len(r.data) == 0 || start > 0 || r.counted {
		return time.Time{}
	}
	return time.Now().Add(stallTimeout)
}

func (r *streamReader) takeMessages() {
	rest := r.data
	for message, taken := r.next(rest); taken > 0; message, taken = r.next(rest) {
		r.add(message, r.sender)
		rest = rest[taken:]
	}
	if len(rest) < len(r.data) {
		r.data, r.returnBy = append(r.data[:0], rest...), time.Now().Add(borrowTimeout)
	}
	switch len(r.data) {
	case hugeBytes:
		r.feed.Refuse(r.sender, parse.TooLong)
		r.refuse(r.data)
		r.data = r.data[:0]
	case cap(r.data):
		r.borrow()
	}
	if len(r.data) < bufferBytes {
		r.giveBack()
	}
}

func (r *streamReader) borrow() {
	lender, size := r.long, longBytes
	if r.lender != nil {
		lender, size = r.huge, hugeBytes
	}
	lender <- struct{}{} // every borrower has a deadline
	if r.lender != nil {
		<-r.lender
	}
	r.data, r.lender, r.returnBy = append(make([]byte, 0, size), r.data...), lender, time.Now().Add(borrowTimeout)
}

func (r *streamReader) giveBack() {
	if r.lender != nil {
		<-r.lender
		r.data, r.lender = append(r.own[:0], r.data...), nil
	}
}
