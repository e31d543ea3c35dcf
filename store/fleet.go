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

// FleetNames lists, in order, the gateways of a context from WithinFleet: those of Options.Gateways, and those that
// only have a folder in their bucket. If the bucket cannot be listed, it gives the first kind and the error.
func (s *Store) FleetNames(ctx context.Context) ([]string, error) {
	if !s.asksFleet(ctx) {
		return nil, nil
	}
	return s.hub.Names(ctx)
}

// FleetUploads lists a gateway's objects in a hub's bucket.
func (s *Store) FleetUploads(ctx context.Context, gateway string) ([]ListedObject, error) {
	if s.hub == nil {
		return nil, nil
	}
	return s.hub.Uploads(ctx, gateway)
}

// FleetUnclaimed names the gateways of a context from WithinFleet that know nothing of some objects under their name,
// as when they have replaced another gateway. Answers have those records, but the gateway cannot delete them.
func (s *Store) FleetUnclaimed(ctx context.Context) []string {
	if !s.asksFleet(ctx) {
		return nil
	}
	return s.hub.Unclaimed(ctx)
}

// ForgetFleet drops the copies of gateways' records that a hub has cached, as after they have deleted some.
func (s *Store) ForgetFleet() {
	if s.hub != nil {
		s.hub.Forget()
	}
}

// Share answers one request that a hub's store has sent through its Gateways. If reply is an http.Flusher, that is used.
func (s *Store) Share(ctx context.Context, request io.Reader, reply io.Writer) error {
	ctx, done := s.beginRead(ctx)
	defer done()
	return s.share.Answer(ctx, request, reply)
}
