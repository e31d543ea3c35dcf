// Package audit keeps the stream _audit, which says who changed what on a gateway or a hub, and who was refused.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"edgelog/internal/text/clip"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	maxTextBytes = 500 // of each field
	// writePatience is the longest that a write waits for room on a full disk, since the request that is being recorded waits too.
	writePatience = 2 * time.Second
)

// A Kind of event has a rate of its own, so that a flood of one cannot crowd out another.
type Kind string

// The kinds.
const (
	Change  Kind = "change"  // of what is stored, of the settings, or of a hub's gateways
	Request Kind = "request" // any other that went through a hub
	Refusal Kind = "refusal" // of a token
)

// An Event is one record of the stream.
type Event struct {
	Kind   Kind   `json:"kind"`
	Action string `json:"action"`
	Who    string `json:"who,omitempty"`
	From   string `json:"from,omitempty"`   // the caller's address
	Target string `json:"target,omitempty"` // at a hub, the gateways
	Params string `json:"params,omitempty"`
	Result Result `json:"result,omitempty"`
	Detail string `json:"detail,omitempty"`

	Omitted int `json:"omitted,omitempty"` // in a summary, how many events of the kind were over the rate and not recorded
}

// A Result says how an action ended.
type Result string

// The results.
const (
	Done    Result = "done"
	Partial Result = "partial"
	Failed  Result = "failed"
	Refused Result = "refused"
)

// A Writer is the part of store.Store that a Trail needs.
type Writer interface {
	Write(context.Context, store.Batch) (store.Receipt, error)
}

// A Trail writes events at a bounded rate. It is safe for concurrent use.
type Trail struct {
	db  Writer
	log *slog.Logger

	mutex      sync.Mutex
	allowances map[Kind]*allowance
	isClosed   bool
}

// An allowance is what one kind may still write.
type allowance struct {
	limiter *rate.Limiter
	omitted int
	summary *time.Timer // runs while omitted is not 0
}

// summaryAfter is how long events over the rate are counted before one record sums them up.
const summaryAfter = 10 * time.Minute

// New makes a Trail that writes to db. Each record is synced, so the rates are limited to spare the flash.
func New(db Writer, log *slog.Logger) *Trail {
	return &Trail{db: db, log: log, allowances: map[Kind]*allowance{
		Change:  {limiter: rate.NewLimiter(rate.Every(10*time.Second), 1000)},
		Request: {limiter: rate.NewLimiter(rate.Every(time.Minute), 60)},
		Refusal: {limiter: rate.NewLimiter(rate.Every(time.Minute), 20)},
	}}
}

// Record returns once the event is on flash, or has been counted as over the rate. If it cannot be stored, it is logged.
func (t *Trail) Record(e Event) {
	if t.admit(e.Kind) {
		t.write(e)
	}
}

func (t *Trail) admit(kind Kind) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	a := t.allowances[kind]
	if t.isClosed || a.limiter.Allow() {
		return !t.isClosed
	}
	if a.omitted++; a.omitted == 1 {
		a.summary = time.AfterFunc(summaryAfter, func() { t.summarize(kind) })
	}
	return false
}

func (t *Trail) summarize(kind Kind) {
	t.mutex.Lock()
	a := t.allowances[kind]
	omitted := a.omitted
	if a.omitted = 0; omitted > 0 {
		a.summary.Stop()
	}
	t.mutex.Unlock()
	if omitted > 0 {
		t.write(Event{Kind: kind, Action: "omitted", Omitted: omitted, Detail: fmt.Sprintf("%d more of the kind %s came too fast to record", omitted, kind)})
	}
}

// Close records how many events were left out. Call it before the store is closed.
func (t *Trail) Close() {
	t.mutex.Lock()
	t.isClosed = true
	t.mutex.Unlock()
	for kind := range t.allowances {
		t.summarize(kind)
	}
}

func (t *Trail) write(e Event) {
	for _, text := range []*string{&e.Action, &e.Who, &e.Target, &e.Params, &e.Detail} {
		*text = clip.Text(*text, maxTextBytes)
	}
	level := "info"
	if e.Result != Done {
		level = "warn"
	}
	line, _ := json.Marshal(struct { // it has only strings and numbers
		Time    time.Time `json:"ts"`
		Level   string    `json:"level"`
		Message string    `json:"msg"`
		Event
	}{time.Now().UTC(), level, e.sentence(), e})

	ctx, cancel := context.WithTimeout(context.Background(), writePatience)
	defer cancel()
	receipt, err := t.db.Write(ctx, store.Batch{Stream: record.AuditStream, IsOwn: true, Lines: append(line, '\n')})
	if err == nil {
		err = receipt.Sync()
	}
	if err != nil {
		t.log.Warn("cannot add to the audit stream", "event", string(line), "error", err)
	}
}

func (e Event) sentence() string {
	if e.Who == "" {
		return e.Detail
	}
	return fmt.Sprintf("%s by %s: %s", e.Action, e.Who, e.Result)
}
