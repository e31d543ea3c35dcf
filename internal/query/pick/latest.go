package pick

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
	"edgelog/store/record"
)

const (
	maxRound = 16 << 10 // rows
	// rowsPerQuery is about how many rows can be passed over in the time that a further query takes.
	rowsPerQuery = 256
)

// Newest is the place after every record.
var Newest = record.Place{Time: math.MaxInt64 - 1}

// A Key is the paths at which a record may have its key. The first that it has counts.
type Key []string

// Of gives a row's key, or nothing if it has none.
func (k Key) Of(row *Row) string {
	for _, path := range k {
		if text := jsonvalue.Text(row.Get(path)); text != "" {
			return text
		}
	}
	return ""
}

// Narrow makes a query skip most records that have none of the keys. It drops no filter of the query's own.
func (k Key) Narrow(q scan.Query, keys []string) scan.Query {
	switch {
	case k[0] == "device" && len(q.Devices) == 0:
		q.Devices = keys
		return q
	case len(keys) == 1 && k[0] != "device" && k[0] != "level":
		q.Text = append(slices.Clip(q.Text), keys[0]) // the summaries rule out blocks by it
	}
	wanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	q.WhereDetail = true
	return q.And(func() scan.Filter {
		return func(block *columnar.Block, rows []uint32) ([]uint32, error) {
			r := newReader(block, k)
			return slices.DeleteFunc(rows, func(row uint32) bool { return !r.mayHave(row, wanted) }), nil
		}
	})
}

// A Want asks for the latest record that has a key and comes before a place.
type Want struct {
	Key    string
	Before record.Place
	// Take is shown such records, newest first, until it accepts one.
	Take func(*Row) bool

	Found bool
	Gaps  []scan.Gap // unread records, among which the right one may be

	at     record.Place // of what was found
	unread record.Place // the search goes on before here
}

// A search looks for many wants in one pass for as long as that pays.
type search struct {
	*Session
	query scan.Query
	key   Key
	paths []string
}

// Latest meets the wants from among the records that match q. A survey, if there is one, must be of those.
func (s *Session) Latest(ctx context.Context, q scan.Query, key Key, paths []string, wants []*Want, survey *Survey) error {
	wants = slices.DeleteFunc(slices.Clone(wants), func(want *Want) bool {
		var mayExist bool
		want.unread, mayExist = survey.start(want)
		return !mayExist
	})
	find := search{s, q, key, slices.Concat(key, paths)}
	if err := find.all(ctx, slices.Clone(wants)); err != nil {
		return err
	}
	for _, want := range wants {
		if want.Found && want.Gaps != nil {
			if err := find.confirm(ctx, want); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s search) all(ctx context.Context, wants []*Want) (err error) {
	// The wants' own records match too, so the first round must reach past those.
	for limit := min(2*len(wants)-1, maxRound); len(wants) > 0; limit = min(2*limit, maxRound) {
		before := len(wants)
		if wants, err = s.round(ctx, wants, limit); err != nil {
			return err
		}
		if len(wants) > 1 && limit > rowsPerQuery*(1+before-len(wants)) {
			for i := 0; i < len(wants) && err == nil; i++ {
				err = s.all(ctx, wants[i:i+1])
			}
			break
		}
	}
	return err
}

// round reads at most limit rows, and returns the wants that are still open.
func (s search) round(ctx context.Context, wants []*Want, limit int) ([]*Want, error) {
	slices.SortStableFunc(wants, func(a, b *Want) int { return b.unread.Compare(a.unread) })
	waiting := map[string][]*Want{}
	for _, want := range wants {
		waiting[want.Key] = append(waiting[want.Key], want)
	}
	q := s.key.Narrow(s.query, slices.Sorted(maps.Keys(waiting)))
	start := wants[0].unread
	var gaps []scan.Gap
	q.After, q.Limit, q.OnGap = &start, limit, func(all []scan.Gap) { gaps = all }
	result, err := s.read(ctx, q, s.paths, func(row Row) bool {
		key := s.key.Of(&row)
		queue := waiting[key]
		for i := 0; i < len(queue) && row.Place.Compare(queue[i].unread) < 0; i++ {
			if !queue[i].Found && queue[i].Take(&row) {
				queue[i].Found, queue[i].at = true, row.Place
			}
		}
		for len(queue) > 0 && queue[0].Found {
			queue = queue[1:]
		}
		if waiting[key] = queue; len(queue) == 0 {
			delete(waiting, key)
		}
		return len(waiting) > 0
	})
	return slices.DeleteFunc(wants, func(want *Want) bool {
		if gaps != nil {
			want.Gaps = gaps
		}
		if result.Next != nil && result.Next.Compare(want.unread) < 0 {
			want.unread = *result.Next
		} else if result.Next == nil && !want.Found && result.Incomplete != nil {
			want.Gaps = result.Incomplete
		}
		return want.Found || result.Next == nil
	}), err
}

// confirm keeps only the gaps that lie between a want and what was found. Most are older than both.
func (s search) confirm(ctx context.Context, want *Want) error {
	q := s.key.Narrow(s.query, []string{want.Key})
	q.After, q.Since, q.OnGap = &want.Before, time.Unix(0, want.at.Time), func(gaps []scan.Gap) { want.Gaps = gaps }
	want.Gaps = nil
	_, err := s.read(ctx, q, s.paths, func(Row) bool { return true })
	return err
}
