package forward

import (
	"context"
	"errors"
	"fmt"

	"edgelog/internal/forward/receiver"
	"edgelog/store"
)

// A request holds at most maxRequestBytes of records. The sender lowers that limit when a receiver finds a request
// too large, but never below minRequestBytes.
const maxRequestBytes, minRequestBytes = 2 << 20, 16 << 10

// sendBatch sends the batch in as many requests as it takes, and stores the position after each. When one is refused,
// it tries half as many records, until those that are to blame are alone.
func (s *sender) sendBatch(ctx, sending context.Context) error {
	records, bookmarks := s.batch.records, s.batch.bookmarks
	count, hasTakenSome := s.maxRecords, false
	if s.isFailing && s.probesWithOne {
		count = 1
	}
	for len(records) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		part, bytes := s.firstPart(records, count)
		err := s.receiver.Send(sending, part)
		refusal, isRefused := errors.AsType[*receiver.Refusal](err)
		var o outcome
		switch {
		case err == nil:
			o, hasTakenSome = outcome{sent: len(part)}, true
			if count *= 2; s.isFailing {
				count = s.maxRecords
			}
		case isRefused && refusal.Rejected > 0:
			rejected := min(refusal.Rejected, len(part))
			o = outcome{sent: len(part) - rejected, refused: rejected, among: part, reason: refusal.Reason}
		case len(part) > 1 && (isRefused || errors.Is(err, receiver.ErrDailyLimit)):
			if count = len(part) / 2; isRefused && refusal.IsTooLarge {
				s.maxBytes = max(bytes/2, minRequestBytes)
			}
			continue
		case isRefused:
			o, s.maxBytes = outcome{refused: 1, among: part, reason: refusal.Reason}, maxRequestBytes
			if !hasTakenSome && s.probesWithOne {
				if o.sent, err = s.proveReceiver(sending, records[1:], refusal); err != nil {
					return err
				}
				hasTakenSome = true
			}
		default:
			return err
		}
		s.succeeded()
		done := o.sent + o.refused
		if err := s.ledger.settled(sending, bookmarks[done-1], o); err != nil {
			return err
		}
		records, bookmarks, count = records[done:], bookmarks[done:], min(count, s.maxRecords)
	}
	return nil
}

// firstPart returns up to count records that fit in one request, and at least one.
func (s *sender) firstPart(records []store.Record, count int) (part []store.Record, bytes int) {
	for i := range min(count, len(records)) {
		size := records[i].Size()
		if i > 0 && bytes+size > s.maxBytes {
			break
		}
		part, bytes = records[:i+1], bytes+size
	}
	return part, bytes
}

// proveReceiver checks that the receiver accepts anything at all, before a record that it refused is dropped. One that
// takes neither an empty request nor the next record probably has a wrong url or format. That is returned as an
// error, so the records are kept and tried again. Sent is 1 if the check delivered the next record.
func (s *sender) proveReceiver(ctx context.Context, next []store.Record, refusal *receiver.Refusal) (sent int, err error) {
	err = s.receiver.Send(ctx, nil)
	if isRefusal(err) && len(next) > 0 {
		sent, err = 1, s.receiver.Send(ctx, next[:1])
	}
	if isRefusal(err) {
		return 0, fmt.Errorf("it refuses everything, so check url and format: %s", refusal.Reason)
	}
	return sent, err
}

func isRefusal(err error) bool {
	return errors.As(err, new(*receiver.Refusal))
}
