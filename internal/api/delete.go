package api

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

// A Delete asks for the records that match a filter to be erased, or only counted.
type Delete struct {
	Filter url.Values // of FilterParams
	AsOf   time.Time  // what "7d" counts back from
	DryRun bool
	Finish bool // only what earlier deletions left to do
}

// NewDelete gives a request with the defaults.
func NewDelete(now time.Time) *Delete { return &Delete{Filter: url.Values{}, AsOf: now} }

// DeleteParams are those of /api/v1/delete.
var DeleteParams = slices.Concat(keptFilters(func(d *Delete, name, value string) error {
	if value == "" { // most likely an unset shell variable, and as a filter it would let everything through
		return errors.New("it is empty")
	}
	d.Filter.Add(name, value)
	return nil
}), Params[Delete]{
	{Name: "dry_run", Kind: Switch, Help: "only show and count the records", Set: func(d *Delete, v string) error { return setSwitch(&d.DryRun, v) }},
	{Name: "finish", Kind: Switch, Help: "only erase what earlier deletions could not reach",
		Set: func(d *Delete, v string) error { return setSwitch(&d.Finish, v) }},
	{Name: asOf, Set: func(d *Delete, v string) error { return d.AsOf.UnmarshalText([]byte(v)) }},
})

const asOf = "as_of"

// Check refuses a new request whose filter could take more than its writer meant.
func (d *Delete) Check() error {
	picks := len(d.conditions()) > 0
	switch {
	case d.Filter.Get("cold_limit") == "skip":
		return errors.New("delete cannot skip the cold tier: to spare older records, give --since")
	case d.Filter.Has("level"):
		return refuseLevel(d.Filter.Get("level"))
	case d.Finish && (picks || d.DryRun):
		return errors.New("--finish takes no filters and no --dry-run")
	case !d.Finish && !picks:
		return errors.New("say which records to delete, such as --device pump-7 or --until 2026-01-01; --device '*' is all of them")
	}
	return d.checkSpans()
}

// conditions names the parameters that pick records.
func (d *Delete) conditions() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(d.Filter)), func(name string) bool { return name == "timezone" || name == "cold_limit" || name == "word" })
}

// WholeDevices returns the devices of a request for all that they sent, and nil for any other request.
func (d *Delete) WholeDevices() []string {
	if len(d.conditions()) != 1 {
		return nil
	}
	return d.Filter["device"]
}

// refuseLevel explains that --level debug, which reads like "only debug", also takes the errors.
func refuseLevel(name string) error {
	return fmt.Errorf(`delete does not take --level, which means that level and all that are worse: `+
		`give --where "level = '%[1]s'" for that level alone, or --where "level <= '%[1]s'" to include the milder ones (level >= '%[1]s' is what --level means)`,
		cmp.Or(record.ParseLevel(name), record.Debug))
}

// checkSpans refuses 6m, which is six minutes but may be meant as six months.
func (d *Delete) checkSpans() error {
	for _, name := range []string{"since", "until", "received_since"} {
		if _, err := units.ParseStrictDuration(strings.TrimPrefix(d.Filter.Get(name), "-")); errors.Is(err, units.ErrAmbiguous) {
			return fmt.Errorf("--%s: %w", FlagName(name), err)
		}
	}
	for _, condition := range d.Filter["where"] {
		if err := syntax.CheckStrictSpans(condition); err != nil {
			return fmt.Errorf("--where: %w", err)
		}
	}
	return nil
}

// Query finds all the records that the filter picks.
func (d *Delete) Query() (*Query, error) {
	q := NewQuery(d.AsOf.Local())
	q.Limit = 0
	return q, FilterParams.Decode(d.Filter, q)
}

// Written gives the filter that the data folder keeps until the records are erased.
func (d *Delete) Written() (string, error) {
	q, err := d.Query()
	if err != nil {
		return "", err
	}
	return filters.Write(filters.Filter{AsOf: d.AsOf, Zone: d.Filter.Get("timezone"), Match: q.Flags.Predicate()})
}

// DeleteResult is the reply of /api/v1/delete.
type DeleteResult struct {
	Records   int64     `json:"records"`
	Omissions           // what could not be counted; it is deleted all the same
	AsOf      time.Time `json:"as_of"`
	// Pending says why some bytes are not erased yet, or after a dry run that some are not. No answer shows them.
	Pending  string   `json:"pending,omitempty"`
	InBucket bool     `json:"in_bucket,omitempty"` // some of those may be in the cold tier
	Exports  []string `json:"exports,omitempty"`   // may have copies, which edgelog does not reach
	Damaged  string   `json:"damaged,omitempty"`   // the folder of damaged files, if it has any: so may they

	YetToDo []GatewayFailure `json:"yet_to_do,omitempty"` // at a hub: the gateways that have not erased them, or counted them

	Preview *DeletePreview `json:"preview,omitempty"` // after a dry run that found records
	Notes   []string       `json:"notes,omitempty"`   // after a dry run: what reading the records showed of the conditions
}

// A DeletePreview sums up the records that a deletion would take.
type DeletePreview struct {
	Oldest  time.Time `json:"oldest"`
	Newest  time.Time `json:"newest"`
	Streams Breakdown `json:"streams"`
	Devices Breakdown `json:"devices"`
	Levels  Breakdown `json:"levels"`
	Samples []string  `json:"samples"` // the newest few, as text, cut short
}

// A Breakdown counts records by a name that they have, such as their device's.
type Breakdown struct {
	Most         []NameCount `json:"most"`
	OtherRecords int64       `json:"other_records,omitempty"`
}

// A NameCount is one entry of a Breakdown. The name is empty for records that have none.
type NameCount struct {
	Name    string `json:"name"`
	Records int64  `json:"records"`
}

// Join sums up the previews of two gateways. Either may be nil. Names that neither has among its commonest count as others.
func (p *DeletePreview) Join(other *DeletePreview) *DeletePreview {
	const maxSamples, maxSampleBytes = 3, 300
	if other == nil {
		return p
	}
	if p == nil {
		p = &DeletePreview{Oldest: other.Oldest, Newest: other.Newest}
	}
	if other.Oldest.Before(p.Oldest) {
		p.Oldest = other.Oldest
	}
	if !other.Newest.Before(p.Newest) {
		p.Newest, p.Samples = other.Newest, firstTexts(other.Samples, maxSamples, maxSampleBytes)
	}
	p.Streams.add(other.Streams)
	p.Devices.add(other.Devices)
	p.Levels.add(other.Levels)
	return p
}

func (b *Breakdown) add(other Breakdown) {
	const maxNames = 8 // which is room for every level
	b.OtherRecords += other.OtherRecords
	for _, count := range other.Most {
		if at := slices.IndexFunc(b.Most, func(known NameCount) bool { return known.Name == count.Name }); at >= 0 {
			b.Most[at].Records += count.Records
		} else if len(b.Most) < maxNames {
			b.Most = append(b.Most, count)
		} else {
			b.OtherRecords += count.Records
		}
	}
	slices.SortStableFunc(b.Most, func(x, y NameCount) int { return cmp.Compare(y.Records, x.Records) })
}
