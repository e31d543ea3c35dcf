package fleet

import (
	"context"
	"fmt"
	"time"

	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
)

// Devices lists the devices of each gateway in turn. A gateway that answers sends its whole list. For one that
// does not, the list is made from its objects in the bucket.
func (f *Fleet) Devices(ctx context.Context, stream string, emit func(reader.Device) error) ([]scan.Gap, error) {
	q := scan.Query{Stream: stream}
	members, gaps := f.members(ctx, &q)
	defer closeAll(members)
	f.fetchAll(ctx, members, func(*member) request {
		return request{Kind: kindDevices, Match: predicate.Predicate{Stream: predicate.String(stream)}}
	})
	gaps = scan.AddGaps(memberGaps(members), gaps...)
	for _, m := range members {
		var more []scan.Gap
		var err error
		if m.isListed {
			more, err = f.uploadedDevices(ctx, m, &q, emit)
		} else {
			more, err = unclaimedGap(m), m.reply.eachDevice(emit)
		}
		if gaps = scan.AddGaps(gaps, more...); err != nil {
			return gaps, err
		}
	}
	return gaps, context.Cause(ctx)
}

func unclaimedGap(m *member) []scan.Gap {
	if len(m.reply.unclaimed) == 0 {
		return nil
	}
	detail := fmt.Sprintf("gateway %s: the list lacks what an earlier gateway of its name uploaded, until it restores that", m.name)
	return []scan.Gap{{Cause: scan.Unlisted, Gateway: m.name, Detail: detail}}
}

func (f *Fleet) uploadedDevices(ctx context.Context, m *member, q *scan.Query, emit func(reader.Device) error) ([]scan.Gap, error) {
	from, err := f.readerOf([]*member{m}, q)
	if err != nil {
		return nil, err
	}
	return from.Devices(ctx, q.Stream, emit)
}

func (r *reply) eachDevice(emit func(reader.Device) error) error {
	for _, at := range r.deviceNotes {
		packed, err := r.spool.read(at.Offset, at.Length)
		if err != nil {
			return err
		}
		n, _ := parseNote(packed) // it was parsed without error when it arrived
		for _, d := range n.Devices {
			d.Gateway, d.First, d.Last, d.Received = r.gateway, storable(d.First), storable(d.Last), storable(d.Received)
			if d.Records <= 0 { // which ends a directory
				continue
			}
			if err := emit(d); err != nil {
				return err
			}
		}
	}
	return nil
}

// storable makes any time one that a record could have.
func storable(t time.Time) time.Time { return time.Unix(0, t.UnixNano()).UTC() }
