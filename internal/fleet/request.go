package fleet

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/query/filters"
	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

// A kind is what a request asks for.
type kind string

const (
	kindScan    kind = "scan"    // all the matches, in no order
	kindPage    kind = "page"    // the first matches, in order
	kindFollow  kind = "follow"  // the matches as they arrive
	kindDevices kind = "devices" // of Match.Stream
)

// gatewayColumn is the name by which queries read a record's gateway. Only the hub has that column.
const gatewayColumn = "gateway"

// ownColdLimit bounds what a gateway downloads for one request, from tiers that the hub cannot read.
const ownColdLimit = 256 << 20

// A request is a query as a hub sends it. An older gateway ignores filters that it does not know. That is safe, since it
// then only sends more rows, and the hub filters them again.
type request struct {
	Kind    kind                `json:"kind"`
	Match   predicate.Predicate `json:"match,omitzero"`
	Clauses []clause            `json:"clauses,omitempty"`
	Columns *predicate.Names    `json:"columns,omitempty"` // wanted beside the meta family; nil for whole records

	Limit    int           `json:"limit,omitempty"`
	Forward  bool          `json:"forward,omitempty"`
	After    *record.Place `json:"after,omitempty"`
	Bookmark string        `json:"bookmark,omitempty"`
	SkipCold bool          `json:"skip_cold,omitempty"`

	// Gateway is the one that is asked. Tiers says, for each URL of its tiers, whether that is the hub's bucket.
	// It is nil if the hub has none.
	Gateway string          `json:"gateway"`
	Tiers   map[string]bool `json:"tiers,omitempty"`
	// Cached has the keys of the parts that the hub has kept from earlier replies.
	Cached partKeys `json:"cached,omitempty"`
	// Marks are those of the objects that may be unclaimed. Run, if set, is the run of the gateway that they are for.
	Marks []string `json:"marks,omitempty"`
	Run   string   `json:"run,omitempty"`
}

// A clause is a scan.Clause that means the same on another machine.
type clause struct {
	SQL  predicate.String `json:"sql"`
	Now  time.Time        `json:"now"`
	Zone string           `json:"timezone"`
}

// newRequest says as much of a query as can be sent.
func newRequest(kind kind, q *scan.Query) request {
	r := request{Kind: kind, Match: predicateOf(q), Forward: q.Forward, SkipCold: q.ColdLimit == scan.SkipCold}
	for _, c := range q.Clauses {
		zone := c.Now.Location().String()
		if c.Now.Location() == time.Local {
			zone = units.LocalZone()
		}
		if zone != "" && !strings.Contains(strings.ToLower(c.SQL), gatewayColumn) {
			r.Clauses = append(r.Clauses, clause{predicate.String(c.SQL), c.Now.UTC(), zone})
		}
	}
	switch {
	case q.Sample:
	case q.ReadsOnlyMeta():
		r.Columns = &predicate.Names{}
	case q.Columns != nil:
		r.Columns = new(predicate.Names(q.Columns))
	}
	return r
}

// predicateOf holds for every record that matches a query, whatever its Where says.
func predicateOf(q *scan.Query) predicate.Predicate {
	p := predicate.Predicate{Stream: predicate.String(q.Stream), Devices: q.Devices, Types: q.Types, Modules: q.Modules, Level: q.Level.String(),
		Since: q.Since.UTC(), Until: q.Until.UTC(), ReceivedSince: q.ReceivedSince.UTC()}
	for _, names := range []*predicate.Names{&p.Devices, &p.Types, &p.Modules} {
		if len(*names) == 0 {
			*names = nil // a predicate refuses an empty list
		}
	}
	if len(q.AmongDevices) > 0 {
		p.All = append(p.All, predicate.Predicate{Devices: q.AmongDevices})
	}
	for i, text := range slices.Concat(q.Text, q.Not) {
		contains := predicate.Predicate{Text: &predicate.Text{Contains: predicate.String(text), WholeWords: q.WholeWords, InKeys: q.InKeys}}
		switch {
		case text == "":
		case i >= len(q.Text):
			p.All = append(p.All, predicate.Predicate{Not: &contains})
		case !q.InParts: // which a predicate cannot say
			p.All = append(p.All, contains)
		}
	}
	for _, field := range q.Fields {
		if field.Path != gatewayColumn {
			p.All = append(p.All, predicate.Predicate{Field: &predicate.Field{Path: predicate.String(field.Path), Equals: predicate.String(field.Value)}})
		}
	}
	for _, bound := range q.Bounds {
		if bound.Path != gatewayColumn && bound.Texts == nil {
			p.All = append(p.All, predicate.Predicate{Hint: &predicate.Hint{Path: predicate.String(bound.Path), Least: finite(bound.Least), Most: finite(bound.Most)}})
		}
	}
	return p
}

func finite(number float64) *float64 {
	if math.IsInf(number, 0) || math.IsNaN(number) {
		return nil
	}
	return &number
}

// query is the gateway's reading of a request.
func (r *request) query() (q scan.Query, err error) {
	if _, err := filters.Narrow(&q, r.Match, time.Time{}); err != nil {
		return q, err
	}
	for _, c := range r.Clauses {
		// A clause that this release cannot read is left to the hub.
		if zone, err := units.LoadZone(c.Zone); err == nil {
			if narrowed := q; filters.Restrict(&narrowed, string(c.SQL), c.Now.In(zone)) == nil {
				q = narrowed
			}
		}
	}
	q.Limit, q.Forward, q.After, q.ColdLimit = r.Limit, r.Forward, r.After, ownColdLimit
	if r.SkipCold {
		q.ColdLimit = scan.SkipCold
	}
	if r.Columns != nil && len(*r.Columns) == 0 {
		q.Form = scan.Meta
	}
	return q, nil
}

// shape is a hash of a request's filters and columns, without its range of time. Two requests of one shape get the same
// rows from a segment that lies wholly within both ranges, so they can share its cached part.
func (r *request) shape() uint64 {
	same := request{Match: r.Match, Columns: r.Columns, Clauses: slices.Clone(r.Clauses)}
	same.Match.Since, same.Match.Until = time.Time{}, time.Time{}
	for i, c := range same.Clauses {
		if text := strings.ToLower(string(c.SQL)); !strings.Contains(text, "now") && !strings.Contains(text, "today") {
			same.Clauses[i].Now = c.Now.Truncate(time.Hour) // it cannot be dropped: a date with no year takes the year from it
		}
	}
	text, _ := json.Marshal(same) // if it fails, so does sending the request
	return xxh3.Hash(text)
}
