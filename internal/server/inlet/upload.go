package inlet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
)

// ErrSilent ends a body whose sender has stalled.
var ErrSilent = reply.Refuse(http.StatusRequestTimeout, "no part of the body came for %v", reply.StallTimeout)

var errSlow = reply.Refuse(http.StatusServiceUnavailable,
	"the body came at under %d KiB a second while others were waiting: send it again, or in smaller parts", slowBytesPerSecond>>10)

// An Upload is a request's body, and what has been lent for it.
type Upload struct {
	inlet      *Inlet
	ctx        context.Context
	source     io.Reader
	connection *http.ResponseController
	length     int64 // negative if unknown
	encoding   string

	settled      bool // it is whole, or streamed
	isStreamed   bool
	ahead        net.Buffers
	chunks       []*[chunkBytes]byte
	large        *largeBuffers
	hasLargeBody bool  // largeClaim covers large.body
	err          error // of the source

	chunkClaim, unpackClaim, largeClaim memory.Claim

	mu           sync.Mutex // the alarm runs beside Read, and looks at the fields above only while that waits
	alarm        *time.Timer
	lag          time.Duration
	reading, cut bool
}

// Open takes over a request's body. Close the result.
func (in *Inlet) Open(w http.ResponseWriter, r *http.Request) *Upload {
	return &Upload{inlet: in, ctx: r.Context(), source: r.Body, connection: http.NewResponseController(w),
		length: r.ContentLength, encoding: strings.ToLower(r.Header.Get("Content-Encoding")),
		chunkClaim: in.memory.Claim(memory.Receive), unpackClaim: in.memory.Claim(memory.Unpack), largeClaim: in.memory.Claim(memory.LargeBody)}
}

// Settle waits for the whole body, or else until it may be streamed.
func (u *Upload) Settle() error {
	if u.settled {
		return nil
	}
	u.settled = true
	size := int64(freeChunkBytes)
	if u.length >= 0 {
		size = min(size, u.length)
	}
	u.readAhead(make([]byte, size+1)) // one more, to meet the end
	for u.err == nil && len(u.chunks) < chunksPerBody && u.chunkClaim.TryGrow(chunkBytes) {
		chunk := u.inlet.chunks.Get().(*[chunkBytes]byte)
		u.chunks = append(u.chunks, chunk)
		u.readAhead(chunk[:])
	}
	if u.err != nil {
		return nil
	}
	return u.awaitStream()
}

// StartsWith looks at the body as it was sent, and takes nothing from it. Call it before Read.
func (u *Upload) StartsWith(prefix string) bool {
	if u.length > maxBodyBytes { // it will be refused unread
		return false
	}
	var start []byte
	for i := 0; len(start) < len(prefix); i++ {
		if i == len(u.ahead) && u.err != nil {
			return false
		} else if i == len(u.ahead) {
			u.readAhead(make([]byte, len(prefix)-len(start)))
		}
		start = append(start, u.ahead[i][:min(len(u.ahead[i]), len(prefix)-len(start))]...)
	}
	return string(start) == prefix
}

func (u *Upload) readAhead(chunk []byte) {
	filled := 0
	for filled < len(chunk) && u.err == nil {
		filled += u.receive(chunk[filled:])
	}
	u.ahead = append(u.ahead, chunk[:filled])
}

func (u *Upload) Read(p []byte) (int, error) {
	if err := u.Settle(); err != nil {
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
func (u *Upload) receive(p []byte) (n int) {
	start := time.Now()
	_ = u.connection.SetReadDeadline(start.Add(reply.StallTimeout))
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
		u.err = ErrSilent
	}
	return n
}

// giveWay runs while a slow sender keeps Read waiting.
func (u *Upload) giveWay() {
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

// inTheWay reports whether others wait for something that the upload holds.
func (u *Upload) inTheWay() bool {
	isWanted := u.inlet.memory.HasWaiters
	return port.IsCrowded(u.ctx) ||
		(u.isStreamed || len(u.chunks) > 0) && u.inlet.streamWaiters.Load() > 0 ||
		u.isStreamed && isWanted(memory.Piece) ||
		u.unpackClaim.Bytes() > 0 && isWanted(memory.Unpack) ||
		u.largeClaim.Bytes() > 0 && isWanted(memory.LargeBody)
}

func (u *Upload) returnChunks() {
	for _, chunk := range u.chunks {
		u.inlet.chunks.Put(chunk)
	}
	u.ahead, u.chunks = nil, nil
	u.chunkClaim.Release()
}

// release gives back what was lent for streaming and unpacking the body.
func (u *Upload) release() {
	if u.isStreamed {
		u.inlet.streams.Release(1)
	}
	u.isStreamed, u.large, u.hasLargeBody = false, nil, false
	u.unpackClaim.Release()
	u.largeClaim.Release()
}

// Close gives back all that was lent.
func (u *Upload) Close() error {
	u.returnChunks()
	u.release()
	u.settled, u.err = true, cmp.Or(u.err, http.ErrBodyReadAfterClose)
	return nil
}
