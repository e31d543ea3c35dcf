package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/query/explore"
	"edgelog/internal/sql"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

// A Query asks for records and says how to print them.
type Query struct {
	scan.Query
	output.Style
	Now        time.Time       // what "90m" counts back from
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

var (
	levels  = []string{"trace", "debug", "info", "warn", "error", "fatal"}
	outputs = []string{string(output.Text), string(output.JSON), string(output.Raw), string(output.CSV)}
)

// FilterParams pick records. Every command that reads records takes them all.
var FilterParams = Params[Query]{
	{Name: "q", Kind: Repeated, Set: func(q *Query, v string) error { return addText(&q.Text, v) }},
	{Name: "not", Kind: Repeated, Help: "leave out records that contain `TEXT` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Not, v) }},
	{Name: "word", Short: "w", Kind: Switch, Help: "match TEXT and --not as whole words",
		Set: func(q *Query, v string) error { return setSwitch(&q.WholeWords, v) }},
	{Name: "stream", Help: "only this `STREAM` (default all)",
		Set: func(q *Query, v string) error { return setText(&q.Stream, v) }},
	{Name: "device", Short: "d", Kind: Repeated, Help: "only this device `ID`; * matches any characters (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Devices, v) }},
	{Name: "type", Kind: Repeated, Help: "only this device `TYPE` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Types, v) }},
	{Name: "module", Kind: Repeated, Help: "only this `MODULE` (repeatable)",
		Set: func(q *Query, v string) error { return addText(&q.Modules, v) }},
	{Name: "level", Short: "l", Choices: levels, Help: "only this `LEVEL` and worse: " + strings.Join(levels, ", "),
		Set: (*Query).setLevel},
	{Name: "field", Kind: Repeated, Help: "only records with this `KEY=VALUE`; dots reach into objects (repeatable)",
		Set: (*Query).addField},
	// The zone comes before the times that are read in it.
	{Name: "timezone", Help: "read and print times in this `ZONE` (default the machine's)",
		Set: func(q *Query, v string) error { return setZone(&q.Zone, v) }},
	{Name: "since", Help: "from this `TIME` on: a time, a date, or a span ago such as 90min or 7d",
		Set: func(q *Query, v string) error { return q.setTime(&q.Since, v) }},
	{Name: "until", Help: "before this `TIME`", Set: (*Query).setUntil},
	{Name: "received_since", Help: "only records that arrived from this `TIME` on",
		Set: func(q *Query, v string) error { return q.setTime(&q.ReceivedSince, v) }},
	// This narrows the filters above, so it comes after.
	{Name: "where", Kind: Repeated, Help: "only records that pass this SQL `CONDITION`, such as 'temp > 30' (repeatable)", Set: (*Query).addWhere},
	{Name: "cold_limit", Help: "download at most `SIZE` from the cold tier; 0 is no limit (default 256MiB)",
		Set: (*Query).setColdLimit},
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
	{Name: "unfold", Kind: Switch, Set: func(q *Query, v string) error { return setSwitch(&q.Unfold, v) }},
}

func (q *Query) setLevel(name string) error {
	if q.Level = record.ParseLevel(name); q.Level == record.NoLevel {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(levels, ", "))
	}
	return nil
}

func (q *Query) addField(pair string) error {
	path, value, ok := strings.Cut(pair, "=")
	// temp>=30 would name a key that no record has, and quietly match nothing.
	if !ok || path == "" || strings.ContainsAny(path[len(path)-1:], "!<>~ ") {
		return fmt.Errorf("%q is not KEY=VALUE: write it like net.ip=10.0.1.15, or compare with --where 'temp >= 30'", pair)
	}
	q.Fields = append(q.Fields, scan.Field{Path: path, Value: value})
	return nil
}

func (q *Query) setTime(to *time.Time, text string) (err error) {
	*to, err = parseTime(text, q.Now.In(q.Zone))
	return err
}

func (q *Query) setUntil(text string) error {
	if err := q.setTime(&q.Until, text); err != nil {
		return err
	}
	if q.Until.Before(q.Since) {
		return fmt.Errorf("%s is before the start, %s: swap since and until",
			q.Until.In(q.Zone).Format(time.RFC3339), q.Since.In(q.Zone).Format(time.RFC3339))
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

func (q *Query) addWhere(condition string) error {
	added, err := sql.Restrict(&q.Query, condition, q.Now.In(q.Zone))
	q.Conditions = append(q.Conditions, added)
	return err
}
