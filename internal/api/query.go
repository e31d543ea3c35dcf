package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/query/explore"
	"edgelog/internal/query/filters"
	"edgelog/internal/sql"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

// A Query asks for records and says how to print them.
type Query struct {
	scan.Query
	output.Style
	Now        time.Time       // what "90m" counts back from
	Flags      filters.Flags   // as given; decoding FilterParams narrows the Query by them
	Conditions []sql.Condition // already part of the Query
	ViewName   string
}

// DefaultColdLimit is what one query or export may download unless told.
const DefaultColdLimit = 256 << 20

// NewQuery gives a query with the defaults.
func NewQuery(now time.Time) *Query {
	return &Query{
		Query: scan.Query{Limit: 100, ColdLimit: DefaultColdLimit},
		Style: output.Style{Format: output.JSON, Zone: time.Local},
		Now:   now,
	}
}

var outputs = []string{string(output.Text), string(output.JSON), string(output.Raw), string(output.CSV)}

// FilterParams pick records. Every command that reads records takes them all.
var FilterParams = thenNarrow(Params[Query]{
	{Name: "q", Kind: Repeated, Set: func(q *Query, v string) error { return addText(&q.Flags.Text, v) }},
	{Name: "not", Kind: Repeated, Help: "leave out records that contain `TEXT` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Flags.Not, v) }},
	{Name: "word", Short: "w", Kind: Switch, Help: "match TEXT and --not as whole words, of letters, digits and _",
		Set: func(q *Query, v string) error { return setSwitch(&q.Flags.WholeWords, v) }},
	{Name: "stream", Help: "only this `STREAM` (default all)",
		Set: func(q *Query, v string) error { return setText(&q.Flags.Stream, v) }},
	{Name: "device", Short: "d", Kind: Repeated, Help: "only this device `ID`; * matches any characters (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Flags.Devices, v) }},
	{Name: "type", Kind: Repeated, Help: "only this device `TYPE` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Flags.Types, v) }},
	{Name: "module", Kind: Repeated, Help: "only this `MODULE` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Flags.Modules, v) }},
	{Name: "level", Short: "l", Choices: filters.Levels, Help: "only this `LEVEL` and worse: " + strings.Join(filters.Levels, ", "),
		Set: func(q *Query, v string) error { return q.Flags.SetLevel(v) }},
	{Name: "field", Kind: Repeated, Help: "only records with this `KEY=VALUE`; dots reach into objects (repeatable)",
		Set: func(q *Query, v string) error { return q.Flags.AddField(v) }},
	// The zone comes before the times that are read in it.
	{Name: "timezone", Help: "read and print times in this `ZONE` (default the machine's)",
		Set: func(q *Query, v string) error { return setZone(&q.Zone, v) }},
	{Name: "since", Help: "from this `TIME` on: a time, a date, or a span ago such as 90min or 7d",
		Set: func(q *Query, v string) error { return q.setTime(&q.Flags.Since, v) }},
	{Name: "until", Help: "before this `TIME`", Set: (*Query).setUntil},
	{Name: "received_since", Help: "only records that arrived from this `TIME` on",
		Set: func(q *Query, v string) error { return q.setTime(&q.Flags.ReceivedSince, v) }},
	{Name: "where", Kind: Repeated, Help: "only records that pass this SQL `CONDITION`, such as 'temp > 30' (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Flags.Where, v) }},
	{Name: "cold_limit", Help: "download at most `SIZE` from the cold tier; 0 is no limit (default 256MiB)",
		Set: (*Query).setColdLimit},
})

// thenNarrow makes the filters narrow the query once they are all set.
func thenNarrow(params Params[Query]) Params[Query] {
	for i := range params {
		params[i].Finish = (*Query).narrow
	}
	return params
}

func (q *Query) narrow() (err error) {
	if q.Conditions, err = filters.Narrow(&q.Query, q.Flags.Predicate(), q.Now.In(q.Zone)); err != nil {
		return &ParamError{"where", err} // the others were checked as they were set
	}
	return nil
}

// QueryParams are those of /api/v1/query.
var QueryParams = slices.Concat(FilterParams, Params[Query]{
	{Name: "limit", Short: "n", Help: "at most `N` records; 0 is all (default 100)", Set: (*Query).setLimit},
	{Name: "forward", Kind: Switch, Help: "oldest first",
		Set: func(q *Query, v string) error { return setSwitch(&q.Forward, v) }},
	{Name: "cursor", Help: "continue after the page that ended with this `CURSOR`", Set: (*Query).setCursor},
}, styleParams, viewParams, viewParam)

var styleParams = Params[Query]{
	{Name: "output", Short: "o", Choices: outputs, Help: "print as this `FORMAT`: text, json, raw or csv (default text)",
		Set: (*Query).setOutput},
	// This looks at the output, so it comes after.
	{Name: "meta", Kind: Switch, Help: "only time, device, type, level and module, which reads far less", Set: (*Query).setMeta},
	{Name: "color", Kind: Switch, Set: func(q *Query, v string) error { return setSwitch(&q.Color, v) }},
	{Name: "zoned", Kind: Switch, Set: func(q *Query, v string) error { return setSwitch(&q.Zoned, v) }},
	{Name: "unfold", Kind: Switch, Set: func(q *Query, v string) error { return setSwitch(&q.Unfold, v) }},
}

func (q *Query) setTime(to *time.Time, text string) (err error) {
	*to, err = filters.ParseTime(text, q.Now.In(q.Zone))
	return err
}

func (q *Query) setUntil(text string) error {
	if err := q.setTime(&q.Flags.Until, text); err != nil {
		return err
	}
	if q.Flags.Until.Before(q.Flags.Since) {
		return fmt.Errorf("%s is before the start, %s: swap since and until",
			q.Flags.Until.In(q.Zone).Format(time.RFC3339), q.Flags.Since.In(q.Zone).Format(time.RFC3339))
	}
	return nil
}

func (q *Query) setColdLimit(text string) (err error) {
	if q.ColdLimit = scan.SkipCold; text != "skip" {
		q.ColdLimit, err = units.ParseSize(text)
	}
	return err
}

func (q *Query) setLimit(text string) (err error) {
	if q.Limit, err = strconv.Atoi(text); err != nil || q.Limit < 0 {
		return fmt.Errorf("%q is not a number of records: give a whole number, or 0 for all", text)
	}
	return nil
}

func (q *Query) setCursor(cursor string) error {
	if cursor == "" {
		return nil // the first page of a loop
	}
	c, err := explore.ParseCursor(cursor)
	q.After, q.Origin = &c.After, c.Origin
	return err
}

func (q *Query) setOutput(name string) error {
	err := SetChoice(&q.Format, name, outputs)
	if q.Format == output.Raw {
		q.Form = scan.Raw
	}
	return err
}

func (q *Query) setMeta(value string) error {
	if err := setSwitch(&q.Meta, value); err != nil || !q.Meta {
		return err
	}
	if q.Format == output.Raw {
		return fmt.Errorf("raw output is the whole record: choose text, json or csv")
	}
	q.Form = scan.Meta
	return nil
}
