package explore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store"
	"edgelog/store/record"
)

// maxContextBytes bounds the context of one match, which is held whole.
const maxContextBytes = 1 << 20

// errEnough ends a query from its emit.
var errEnough = errors.New("no more records are needed")

// A surrounder finds the context of matches. A record between two matches of a device goes with the
// earlier in the answer if that reaches it, else with the later. That depends on the data alone, so
// no record comes twice, even from one page to the next.
type surrounder struct {
	db          *store.Store
	query       store.Query
	lead, trail int           // Before and After, in the order of the answer
	previous    *record.Place // the match before
	downloaded  int64
	gaps        []scan.Gap
}

func withContext(ctx context.Context, db *store.Store, q store.Query, view View, emit func(*Finding) error) (store.Result, error) {
	q.ColdLimit -= q.ColdLimit / 2 // half is for the matches, half for their context
	s := surrounder{db: db, query: q, lead: view.After, trail: view.Before, previous: q.After}
	if q.Forward {
		s.lead, s.trail = view.Before, view.After
	}
	q.Form = scan.Meta
	result, err := db.Query(ctx, q, func(match *store.Record) error {
		finding, err := s.surround(ctx, match)
		if err != nil || finding.Match == nil { // its block was lost, which is among the gaps
			return err
		}
		s.previous = &finding.Match.Place
		return emit(finding)
	})
	result.Incomplete = scan.AddGaps(result.Incomplete, s.gaps...)
	return result, err
}

func (s *surrounder) surround(ctx context.Context, match *store.Record) (*Finding, error) {
	behind, matchBehind, err := s.neighbours(ctx, match, !s.query.Forward, s.lead+s.trail+1)
	if err != nil {
		return nil, err
	}
	ahead, _, err := s.neighbours(ctx, match, s.query.Forward, s.trail)
	if err != nil {
		return nil, err
	}
	finding := &Finding{Apart: s.previous != nil && (matchBehind == nil || *matchBehind != *s.previous)}
	leading := min(s.lead, len(behind))
	if matchBehind != nil {
		leading = max(0, len(behind)-s.trail)
	}
	first, last := match.Place, match.Place
	if leading > 0 {
		first = behind[leading-1]
	}
	if len(ahead) > 0 {
		last = ahead[len(ahead)-1]
	}
	return finding, s.fetch(ctx, finding, match, first, last)
}

// neighbours lists the places of the next count records of a match's device in one direction. If
// one of those is a match too, it stops before that, and returns its place.
func (s *surrounder) neighbours(ctx context.Context, match *store.Record, forward bool, count int) (places []record.Place, next *record.Place, err error) {
	if count == 0 {
		return nil, nil, nil
	}
	q := ofDevice(store.Query{Form: scan.Meta, Forward: forward, After: &match.Place, Limit: count}, match)
	err = s.run(ctx, q, func(r *store.Record) error {
		places = append(places, r.Place)
		return nil
	})
	if err != nil || len(places) == 0 {
		return nil, nil, err
	}
	q = upTo(ofDevice(s.query, match), forward, places[len(places)-1])
	q.Form, q.After, q.Limit = scan.Meta, &match.Place, 1
	err = s.run(ctx, q, func(r *store.Record) error {
		if at := slices.Index(places, r.Place); at >= 0 {
			places, next = places[:at], &places[at]
		}
		return nil
	})
	return places, next, err
}

// fetch fills a finding with the device's records from first to last.
func (s *surrounder) fetch(ctx context.Context, finding *Finding, match *store.Record, first, last record.Place) error {
	forward, side, bytes := s.query.Forward, &finding.Leading, 0
	q := upTo(ofDevice(store.Query{Form: s.query.Form, After: justShortOf(first, forward)}, match), forward, last)
	return s.run(ctx, q, func(r *store.Record) error {
		if r.Place == match.Place {
			finding.Match, side = new(r.Clone()), &finding.Trailing
		} else if bytes += r.Size(); bytes <= maxContextBytes {
			*side = append(*side, r.Clone())
		} else {
			s.gaps = scan.AddGaps(s.gaps, scan.Gapf(scan.Truncated, "the context of a match was cut short at 1 MiB: ask for less of it"))
		}
		if r.Place == last {
			return errEnough
		}
		return nil
	})
}

func (s *surrounder) run(ctx context.Context, q store.Query, emit func(*store.Record) error) error {
	q.ColdLimit = scan.ColdLeft(s.query.ColdLimit, s.downloaded)
	result, err := s.db.Query(ctx, q, emit)
	s.downloaded, s.gaps = s.downloaded+result.Stats.Downloaded, scan.AddGaps(s.gaps, result.Incomplete...)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// ofDevice narrows a query to a record's gateway, stream and device.
func ofDevice(q store.Query, r *store.Record) store.Query {
	if q.Stream, q.Devices = r.Stream, []string{r.Device}; r.Gateway == "" && !strings.Contains(r.Device, "*") {
		return q
	}
	if r.Gateway != "" {
		q.Gateways = []string{r.Gateway}
	}
	return q.And(func() scan.Filter {
		return func(block *columnar.Block, rows []uint32) ([]uint32, error) {
			if block.Gateway() != r.Gateway {
				return nil, nil
			}
			devices := block.Part(columnar.Device) // in Devices, an id with * is a pattern
			return slices.DeleteFunc(rows, func(row uint32) bool { return string(devices.Text(row)) != r.Device }), nil
		}
	})
}

// upTo gives a query a direction, and ends it with the time of a place unless it ends sooner.
func upTo(q store.Query, forward bool, end record.Place) store.Query {
	if q.Forward = forward; forward {
		return q.Within(time.Time{}, time.Unix(0, end.Time+1))
	}
	return q.Within(time.Unix(0, end.Time), time.Time{})
}

// justShortOf gives the cursor of a page that starts with a place.
func justShortOf(p record.Place, forward bool) *record.Place {
	if forward {
		return new(p.Previous())
	}
	return new(p.Next())
}
