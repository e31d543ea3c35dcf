package store

import "context"

// beginRead is background.during, and first lists the cold tier if the catalog was rebuilt.
func (s *Store) beginRead(ctx context.Context) (context.Context, func()) {
	ctx, done := s.background.during(ctx)
	s.compactor.BeforeQuery(ctx)
	return ctx, done
}

// Query calls emit for each record that matches, in order, from every tier. The Record is reused,
// but its strings may be kept. No lock is held during emit.
//
// Data that cannot be read is no error: the rest is returned, and the Result says what is missing.
func (s *Store) Query(ctx context.Context, q Query, emit func(*Record) error) (Result, error) {
	ctx, done := s.beginRead(ctx)
	defer done()
	if q.OnlyCache {
		return s.reader.Warm(ctx, q)
	}
	if s.asksFleet(ctx) {
		return s.hub.Query(ctx, q, emit)
	}
	return s.reader.Query(ctx, q, emit)
}

// Scan is Query for aggregates: it shows visitors the matching rows of each block, in columns and in
// no order. It calls newVisitor once for each goroutine of the scan.
func (s *Store) Scan(ctx context.Context, q Query, newVisitor func() Visitor) (Result, error) {
	ctx, done := s.beginRead(ctx)
	defer done()
	if s.asksFleet(ctx) {
		return s.hub.Scan(ctx, q, newVisitor)
	}
	return s.reader.Scan(ctx, q, newVisitor)
}

// Subscribe delivers each record that matches in order of arrival, whatever its time. It calls deliver
// once at the start, and runs until ctx ends, deliver fails or the store closes.
//
// Writers never wait for deliver, and a subscriber that falls behind misses nothing: it reads on from
// wherever the records are by then. A backlog that was sealed before the subscriber reached it comes in
// order of time. If records expire first, a Delivery says how many.
func (s *Store) Subscribe(ctx context.Context, sub Subscription, deliver func(*Delivery) error) error {
	begin := s.beginRead
	if sub.OnlyCount { // which makes no network call
		begin = s.background.during
	}
	ctx, done := begin(ctx)
	defer done()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if s.asksFleet(ctx) {
		return s.hub.Follow(ctx, sub, deliver)
	}
	return s.subscriptions.Run(ctx, sub, deliver)
}

// Tail is a subscription that stores nothing. It delivers the newest q.Limit records that match, or those after
// a bookmark if it is given one, and then each new one.
func (s *Store) Tail(ctx context.Context, q Query, from *Bookmark, deliver func(*TailBatch) error) error {
	return s.Subscribe(ctx, Subscription{Query: q, From: from}, deliver)
}

// Devices lists the devices of a stream, or of all if that is empty, in order of id. It covers every
// tier, usually with no network call, and returns what it could not read.
func (s *Store) Devices(ctx context.Context, stream string, emit func(Device) error) (incomplete []Gap, err error) {
	ctx, done := s.background.during(ctx)
	defer done()
	if s.asksFleet(ctx) {
		return s.hub.Devices(ctx, stream, emit)
	}
	s.compactor.BeforeDevices(ctx)
	return s.reader.Devices(ctx, stream, emit)
}

// Streams lists, in order, the streams that have records. It touches no file.
func (s *Store) Streams() []string {
	if s.hub != nil {
		return s.hub.Streams()
	}
	return s.reader.Streams()
}
