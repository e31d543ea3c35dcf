package hub

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
)

// A Question is a request whose reply is JSON.
type Question struct {
	Method, Target string
	Wait           time.Duration
	MaxBytes       int64
}

// AskEach puts one question to some gateways at once, and calls take for one at a time. A dead gateway delays it by
// a few seconds, and a slow one by q.Wait. Replies are not trusted, so take must bound what it keeps of them.
func AskEach[R any](ctx context.Context, h *Hub, gateways []string, q Question, take func(gateway string, reply *R, err error)) {
	var asking sync.WaitGroup
	defer asking.Wait()
	var taking sync.Mutex
	for _, gateway := range gateways {
		asking.Go(func() {
			var text []byte
			err := h.Ping(ctx, gateway)
			if err == nil {
				text, err = h.fetch(ctx, gateway, q)
			}
			taking.Lock() // decoding is under the lock too, since JSON can take a hundred times its size in memory
			defer taking.Unlock()
			var reply R
			if err == nil && json.Unmarshal(text, &reply) != nil {
				err = scan.Errorf(scan.Unreadable, "its answer is too long, or cannot be read")
			}
			take(gateway, &reply, err)
		})
	}
}

// fetch gives the body of a reply, cut off without an error at q.MaxBytes.
func (h *Hub) fetch(ctx context.Context, gateway string, q Question) (text []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, q.Wait)
	defer cancel()
	body, err := h.Call(ctx, gateway, q.Method, q.Target, nil)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(body, q.MaxBytes))
		_ = body.Close()
	}
	if err != nil && ctx.Err() != nil {
		return nil, scan.Errorf(scan.GatewaySlow, "it did not finish within %s", units.FormatDuration(q.Wait))
	}
	return text, err
}
