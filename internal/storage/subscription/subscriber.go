package subscription

import (
	"bytes"
	"context"
	"fmt"

	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/commit"
	"edgelog/internal/storage/pack"
)

// A subscriber passes on what its cursor reads, and stores the position of a named subscription.
type subscriber struct {
	cursor  *cursor
	commits *commit.Pipeline
	options Options
	deliver func(*Delivery) error

	delivered arrival.Bookmark // of the last delivery; zero before the first
	caughtUp  bool             // the last delivery said so
}

func (s *subscriber) isNamed() bool { return s.options.Name != "" }

func (s *subscriber) run(ctx context.Context) error {
	d, err := s.start(ctx)
	if err == nil && d != nil {
		err = s.send(ctx, d)
	}
	for err == nil {
		err = s.step(ctx)
	}
	return err
}

// start places the cursor. For a tail that starts from now, it returns the first delivery.
func (s *subscriber) start(ctx context.Context) (d *Delivery, err error) {
	stored := s.storedPosition()
	switch {
	case stored != nil:
		at, ok := arrival.DecodeBookmark(stored)
		if !ok {
			return nil, pack.Damaged(fmt.Sprintf("the position of the subscription %q is no bookmark", s.options.Name))
		}
		return s.cursor.startAt(ctx, at)
	case s.options.From != nil:
		d, err = s.cursor.startAt(ctx, s.options.From.at)
	case s.options.FromOldest:
		s.cursor.startAtOldest()
	case s.isNamed():
		_, err = s.cursor.startAtPresent(ctx, 0)
	default:
		d, err = s.cursor.startAtPresent(ctx, s.options.Query.Limit)
	}
	if err == nil && s.isNamed() { // from here on nothing is missed, even if no delivery ever succeeds
		err = s.store(ctx)
	}
	return d, err
}

func (s *subscriber) step(ctx context.Context) error {
	changed := s.cursor.changed() // before the read, so that nothing can slip in between
	d, err := s.cursor.next(ctx)
	if err != nil {
		return err
	}
	if s.isWorthSending(d) {
		if err := s.send(ctx, d); err != nil {
			return err
		}
	}
	if !s.cursor.isCaughtUp {
		return context.Cause(ctx)
	}
	select {
	case <-changed:
		return context.Cause(ctx)
	case <-s.options.Wake:
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// isWorthSending decides on a step that found nothing. A tail's client is told of all progress, so that it
// can resume from there. A named subscription pays a sync for each delivery, so it is told once a head.
func (s *subscriber) isWorthSending(d *Delivery) bool {
	at := s.cursor.at
	switch {
	case len(d.Records) > 0, len(d.Incomplete) > 0, s.delivered.Head == 0, s.options.Visit != nil:
		return true
	case s.options.ReportCaughtUp && d.CaughtUp && !s.caughtUp:
		return true
	case s.isNamed():
		return at.Head != s.delivered.Head
	}
	return s.cursor.passedRecords
}

func (s *subscriber) send(ctx context.Context, d *Delivery) error {
	s.delivered, d.Bookmark = s.cursor.at, Bookmark{s.cursor.at}
	s.caughtUp = d.CaughtUp
	if !s.isNamed() {
		return s.deliver(d)
	}
	// A power cut must not take back a record that was delivered, nor put another under its bookmark.
	if s.options.Visit == nil {
		if err := s.commits.Sync(ctx); err != nil {
			return err
		}
	}
	d.Position = s.position()
	if err := s.deliver(d); err != nil || s.options.ManualCommit {
		return err
	}
	return s.store(context.WithoutCancel(ctx)) // deliver may have ended the subscription, but it has succeeded
}

func (s *subscriber) position() batch.Position {
	return Bookmark{s.cursor.at}.Position(s.options.Name)
}

func (s *subscriber) storedPosition() []byte {
	if !s.isNamed() {
		return nil
	}
	name := arrival.PositionPrefix + s.options.Name
	return s.commits.Positions(name)[name]
}

// store makes the cursor's position durable. It writes nothing if the log has it already.
func (s *subscriber) store(ctx context.Context) error {
	if position := s.position(); !bytes.Equal(position.Value, s.storedPosition()) {
		return s.commits.Sync(ctx, position)
	}
	return s.commits.Sync(ctx)
}
