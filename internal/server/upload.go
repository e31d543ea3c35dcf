package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

var (
	errSilent = refuse(http.StatusRequestTimeout, "no part of the body came for %v", stallTimeout)
	errSlow   = refuse(http.StatusServiceUnavailable,
		"the body came at under %d KiB a second while others were waiting: send it again, or in smaller parts", slowBytesPerSecond>>10)
)

// An upload is a request's body, and what has been lent for it.
type upload struct {
	*inlet
	ctx        context.Context
	source     io.Reader
	connection *http.ResponseController
	length     int64 // negative if unknown

	settled bool // it is whole, or has a lane
	ahead   net.Buffers
	lent    []*[chunkBytes]byte
	kit     *heavyKit
	err     error // of the source

	mu           sync.Mutex // the alarm runs beside Read
	held         []*turnstile
	alarm        *time.Timer
	lag          time.Duration
	reading, cut bool
}

func (in *inlet) open(w http.ResponseWriter, r *http.Request) *upload {
	return &upload{inlet: in, ctx: r.Context(), source: r.Body, connection: http.NewResponseController(w), length: r.ContentLength}
}

// take holds a place at a turnstile until the request ends.
func (u *upload) take(t *turnstile) error {
	if slices.Contains(u.held, t) {
		return nil
	}
	err := t.await(u.ctx)
	if err == nil {
		u.hold(t)
	}
	return err
}

func (u *upload) hold(t *turnstile) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.held = append(u.held, t)
}

// streamIfFree spares the copy into chunks while there is a lane to spare.
func (u *upload) streamIfFree() {
	if u.length > freeChunkBytes && u.lanes.tryEnter() {
		u.hold(&u.lanes)
		u.settled = true
	}
}

// settle waits for the whole body, or else for a lane.
func (u *upload) settle() error {
	if u.settled {
		return nil
	}
	u.settled = true
	size := int64(freeChunkBytes)
	if u.length >= 0 {
		size = min(size, u.length)
	}
	u.readAhead(make([]byte, size+1)) // one more, to meet the end
	for u.err == nil && len(u.lent) < chunksPerBody && u.chunks.tryEnter() {
		chunk := u.spare.Get().(*[chunkBytes]byte)
		u.lent = append(u.lent, chunk)
		u.readAhead(chunk[:])
	}
	if u.err != nil {
		return nil
	}
	return u.take(&u.lanes)
}

func (u *upload) readAhead(chunk []byte) {
	filled := 0
	for filled < len(chunk) && u.err == nil {
		filled += u.receive(chunk[filled:])
	}
	u.ahead = append(u.ahead, chunk[:filled])
}

func (u *upload) Read(p []byte) (int, error) {
	if err := u.settle(); err != nil {
		u.ahead, u.err = nil, err
	}
	if n, _ := u.ahead.Read(p); n > 0 || len(p) == 0 {
		return n, nil
	}
	if u.err != nil {
		return 0, u.err
	}
	u.returnChunks()
	n := u.receive(p)
	return n, u.err
}

// receive reads from the network once, and waits as long as bytes keep coming.
func (u *upload) receive(p []byte) (n int) {
	start := time.Now()
	_ = u.connection.SetReadDeadline(start.Add(stallTimeout))
	u.mu.Lock()
	if u.reading = true; u.alarm == nil {
		u.alarm = time.AfterFunc(slowGrace, u.giveWay)
	} else {
		u.alarm.Reset(slowGrace - u.lag)
	}
	u.mu.Unlock()

	n, u.err = u.source.Read(p)

	u.mu.Lock()
	defer u.mu.Unlock()
	u.reading = false
	u.alarm.Stop()
	u.lag = min(max(u.lag+time.Since(start)-time.Duration(n)*time.Second/slowBytesPerSecond, 0), slowGrace)
	if u.cut {
		u.err = errSlow
	} else if errors.Is(u.err, os.ErrDeadlineExceeded) {
		u.err = errSilent
	}
	return n
}

// giveWay runs while a slow sender keeps Read waiting.
func (u *upload) giveWay() {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case !u.reading:
	case u.inTheWay():
		u.cut = true
		_ = u.connection.SetReadDeadline(time.Unix(1, 0))
	default:
		u.alarm.Reset(slowPoll)
	}
}

func (u *upload) inTheWay() bool {
	busy := u.lastBusy.Load()
	return isCrowded(u.ctx) ||
		len(u.lent) > 0 && u.lanes.waiting.Load() > 0 ||
		len(u.held) > 0 && busy != nil && time.Since(*busy) < slowGrace ||
		slices.ContainsFunc(u.held, func(t *turnstile) bool { return t.waiting.Load() > 0 })
}

func (u *upload) returnChunks() {
	for _, chunk := range u.lent {
		u.spare.Put(chunk)
		u.chunks.leave()
	}
	u.ahead, u.lent = nil, nil
}

func (u *upload) leaveTurnstiles() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, t := range u.held {
		t.leave()
	}
	u.held, u.kit = nil, nil
}

// Close gives back all that was lent.
func (u *upload) Close() error {
	u.returnChunks()
	u.leaveTurnstiles()
	u.settled, u.err = true, cmp.Or(u.err, http.ErrBodyReadAfterClose)
	return nil
}
