package browse

import (
	"context"
	"errors"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

const (
	// maxArrivals is as many rows as the page keeps while it follows.
	maxArrivals = 2000
	// beat is how often a page hears from a reply that goes on, so that it can tell quiet from a stall.
	beat = time.Second
)

// Arrivals are the records that came since the last time, oldest first.
type Arrivals struct {
	Rows    []Row     `json:"rows"`
	Skipped int       `json:"skipped,omitempty"` // arrived before the Rows, and were too many
	Next    string    `json:"next,omitempty"`    // the bookmark after the Rows, once there is one
	Since   time.Time `json:"since"`             // the current start of the moving range, such as the last 15 minutes
	api.Omissions
}

var errCaughtUp = errors.New("no more records have arrived")

// Follow sends what has arrived since a bookmark, whatever its times, and then returns. So it does not hold one of a
// browser's few connections. A fleet's bookmark cannot resume, so with endless it goes on until ctx ends.
func Follow(ctx context.Context, db *store.Store, q store.Query, from *store.Bookmark, endless bool, send func(Arrivals) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	span, gathered, ended := time.Since(q.Since), new(gatherer), make(chan error, 1)
	q.Since, q.Limit = time.Time{}, 0
	go func() {
		ended <- db.Subscribe(ctx, store.Subscription{Query: q, From: from, ReportCaughtUp: true}, func(d *store.Delivery) error {
			if gathered.add(d); d.CaughtUp && !endless {
				return errCaughtUp
			}
			return nil
		})
	}()
	beats := time.NewTicker(beat)
	defer beats.Stop()
	for {
		select {
		case err := <-ended:
			if !errors.Is(err, errCaughtUp) {
				return err
			}
			return send(gathered.take(span))
		case <-beats.C:
			if err := send(gathered.take(span)); err != nil {
				cancel()
				<-ended
				return err
			}
		}
	}
}

// A gatherer joins deliveries. It is safe for concurrent use.
type gatherer struct {
	mutex    sync.Mutex
	arrivals Arrivals
	gaps     []store.Gap
}

func (g *gatherer) add(d *store.Delivery) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	a := &g.arrivals
	for i := range d.Records {
		a.Rows = append(a.Rows, rowOf(&d.Records[i]))
	}
	extra := max(0, len(a.Rows)-maxArrivals)
	a.Rows, a.Skipped, a.Next = a.Rows[extra:], a.Skipped+extra, d.Bookmark.String()
	g.gaps = scan.AddGaps(g.gaps, d.Incomplete...)
}

func (g *gatherer) take(span time.Duration) Arrivals {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	a := g.arrivals
	a.Since, a.Omissions = time.Now().Add(-span).UTC(), api.Omitting(g.gaps)
	if a.Rows == nil {
		a.Rows = []Row{}
	}
	g.arrivals, g.gaps = Arrivals{}, nil
	return a
}
