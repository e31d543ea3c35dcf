package store

import (
	"context"
	"io"
	"time"

	"edgelog/internal/fleet"
)

// Gateways are how a hub's store reaches its fleet.
type Gateways = fleet.Gateways

// WithinFleet gives a context in which a hub's Query, Scan, SQL, Devices and Subscribe answer from the gateways that
// some names pick, and not only from its folder. A * is any characters. A gateway that takes longer than wait is left out.
func WithinFleet(ctx context.Context, names []string, wait time.Duration) context.Context {
	return fleet.Within(ctx, names, wait)
}

func (s *Store) asksFleet(ctx context.Context) bool { return s.hub != nil && fleet.IsWithin(ctx) }

// A Fleet is a store's part in a fleet, as the hub or as one of its gateways. A store that stands alone has no use for it.
type Fleet struct{ store *Store }

// FleetOf returns the Fleet of a store.
func FleetOf(s *Store) Fleet { return Fleet{s} }

// Names lists, in order, the gateways of a context from WithinFleet: those of Options.Gateways, and those that
// only have a folder in their bucket. If the bucket cannot be listed, it gives the first kind and the error.
func (f Fleet) Names(ctx context.Context) ([]string, error) {
	if !f.store.asksFleet(ctx) {
		return nil, nil
	}
	return f.store.hub.Names(ctx)
}

// Uploads lists a gateway's objects in a hub's bucket.
func (f Fleet) Uploads(ctx context.Context, gateway string) ([]ListedObject, error) {
	if f.store.hub == nil {
		return nil, nil
	}
	return f.store.hub.Uploads(ctx, gateway)
}

// Unclaimed names the gateways of a context from WithinFleet that know nothing of some objects under their name,
// as when they have replaced another gateway. Answers have those records, but the gateway cannot delete them.
// It also says for which gateways it could not tell, and why.
func (f Fleet) Unclaimed(ctx context.Context) (names []string, unchecked map[string]error) {
	if !f.store.asksFleet(ctx) {
		return nil, nil
	}
	return f.store.hub.Unclaimed(ctx)
}

// DropCache drops the copies of gateways' records that a hub has cached, as after they have deleted some.
func (f Fleet) DropCache() {
	if f.store.hub != nil {
		f.store.hub.Forget()
	}
}

// Answer answers one request that a hub's store has sent through its Gateways. If reply is an http.Flusher, that is used.
func (f Fleet) Answer(ctx context.Context, request io.Reader, reply io.Writer) error {
	ctx, done := f.store.beginRead(ctx)
	defer done()
	return f.store.share.Answer(ctx, request, reply)
}
