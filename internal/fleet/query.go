package fleet

import (
	"context"
	"errors"
	"math"
	"slices"

	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A gateway's pages grow from the query's limit, or from firstPage if it has none.
const (
	leastPage, firstPage, largestPage = 4, 1024, 64 << 10
	pageGrowth                        = 4
	samplePage                        = 100
)

// Scan is reader.Reader.Scan on the fleet.
func (f *Fleet) Scan(ctx context.Context, q scan.Query, newVisitor func() scan.Visitor) (scan.Result, error) {
	members, gaps := f.members(ctx, &q)
	defer closeAll(members)
	r := newRequest(kindScan, &q)
	if r.After = cursorFor(&q); q.Sample {
		r.Kind, r.Limit = kindPage, samplePage
	}
	f.fetchAll(ctx, members, func(*member) request { return r })
	if slices.ContainsFunc(members, func(m *member) bool { return m.reply.Next != nil }) && q.Sample {
		gaps = append(gaps, scan.Gapf(scan.Truncated, "only the newest records of each gateway were read"))
	}
	from, err := f.readerOf(members, &q)
	if err != nil {
		return scan.Result{}, err
	}
	result, err := from.Scan(ctx, q, newVisitor)
	result.Incomplete = scan.AddGaps(scan.AddGaps(memberGaps(members), gaps...), result.Incomplete...)
	return result, err
}

// cursorFor translates a query's cursor for a gateway. The hub renumbers origins (see originOf), so a gateway cannot
// compare them. The cursor is widened to take in the records that tie with it, and the hub drops those it has already emitted.
func cursorFor(q *scan.Query) *record.Place {
	if q.After == nil {
		return nil
	}
	place := *q.After
	if !q.Forward {
		place.Origin = math.MaxUint64
		return &place
	}
	place.Origin = 0
	return new(place.Previous())
}

var errHorizon = errors.New("the gateways' pages end here")

// Query is reader.Reader.Query on the fleet. It goes in rounds. Each gateway has sent a page of its first matches, and
// the answer is certain as far as the page that ends first: the horizon. Those whose pages are used up then send more.
// So a query with a limit takes one round trip, unless the hub drops many rows that the gateways could not judge.
func (f *Fleet) Query(ctx context.Context, q scan.Query, emit func(*record.Record) error) (total scan.Result, err error) {
	members, gaps := f.members(ctx, &q)
	defer closeAll(members)
	onGap, coldLimit, limit, emitted := q.OnGap, q.ColdLimit, q.Limit, 0
	for due := members; ; due = usedUp(members, &q) {
		f.fetchPages(ctx, due, &q)
		horizon := horizonOf(members, &q)
		round := upTo(q, horizon)
		if gaps = scan.AddGaps(gaps, memberGaps(members)...); onGap != nil {
			round.OnGap = func(more []scan.Gap) { onGap(scan.AddGaps(slices.Clone(gaps), more...)) }
			if len(gaps) > 0 {
				onGap(gaps)
			}
		}
		from, err := f.readerOf(members, &round)
		if err != nil {
			return total, err
		}
		var last record.Place
		result, err := from.Query(ctx, round, func(r *record.Record) error {
			if horizon != nil && isPast(&q, r.Place, *horizon) {
				return errHorizon
			}
			last, emitted = r.Place, emitted+1
			return emit(r)
		})
		gaps = scan.AddGaps(gaps, result.Incomplete...)
		total.Incomplete, total.Stats = gaps, addStats(total.Stats, result.Stats)
		switch {
		case err != nil && !errors.Is(err, errHorizon):
			return total, err
		case horizon == nil:
			total.Next = result.Next
			return total, nil
		case limit > 0 && emitted == limit:
			total.Next = &last // a page has ended, so there may be more
			return total, nil
		}
		q.After, q.ColdLimit = horizon, scan.ColdLeft(coldLimit, total.Stats.Downloaded)
		if limit > 0 {
			q.Limit = limit - emitted
		}
	}
}

// fetchPages has some members replace their pages with ones that start at the query's cursor.
func (f *Fleet) fetchPages(ctx context.Context, members []*member, q *scan.Query) {
	r := newRequest(kindPage, q)
	r.After = cursorFor(q)
	f.fetchAll(ctx, members, func(m *member) request {
		switch {
		case m.asked > 0:
			m.asked = min(pageGrowth*m.asked, largestPage)
		case q.Limit > 0:
			m.asked = min(max(q.Limit+1, leastPage), largestPage) // one may be the cursor's own
		default:
			m.asked = firstPage
		}
		r.Limit = m.asked
		return r
	})
	for _, m := range members {
		var rows int
		rows, m.from = m.reply.extent(q.Forward)
		if next := m.reply.Next; next != nil && (rows == 0 || q.After != nil && !isPast(q, *next, *q.After) || rows < m.asked && len(m.reply.Gaps) == 0) {
			// A page that makes no progress could keep the query going for ever, so fall back on the bucket.
			scopeOf(ctx).noteLag(m.name, errors.New("it sent a page that does not get any further"))
			f.fetch(ctx, m, r)
		}
	}
}

// extent counts the rows of a page, and gives the time of the first.
func (r *reply) extent(forward bool) (rows int, from int64) {
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, b := range r.blocks {
		rows, oldest, newest = rows+b.Rows, min(oldest, b.Oldest), max(newest, b.Newest)
	}
	if forward {
		return rows, oldest
	}
	return rows, newest
}

// horizonOf gives the end of the page that ends first, or nil if no gateway has more to send.
func horizonOf(members []*member, q *scan.Query) (horizon *record.Place) {
	for _, m := range members {
		if next := m.reply.Next; next != nil && (horizon == nil || isPast(q, *horizon, *next)) {
			horizon = next
		}
	}
	return horizon
}

// usedUp gives the members whose pages end at the cursor or soon after. To wait until each has quite ended would
// take a round trip for every gateway in turn.
func usedUp(members []*member, q *scan.Query) []*member {
	const leftShare = 0.25
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool {
		if m.reply.Next == nil {
			return true
		}
		end := float64(m.reply.Next.Time)
		return math.Abs(end-float64(q.After.Time)) > leftShare*math.Abs(end-float64(m.from))
	})
}

func addStats(a, b scan.Stats) scan.Stats {
	return scan.Stats{Segments: a.Segments + b.Segments, Blocks: a.Blocks + b.Blocks, Bytes: a.Bytes + b.Bytes,
		Downloaded: a.Downloaded + b.Downloaded, ReachedColdLimit: a.ReachedColdLimit || b.ReachedColdLimit}
}
