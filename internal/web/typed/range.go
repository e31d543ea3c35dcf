package typed

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/internal/text/units"
)

// A Range has ends that mean the same in every zone: a time in UTC, a span ago, or nothing for an open end.
type Range struct {
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
}

var clockPattern = regexp.MustCompile(`^\d\d?:\d\d(?::\d\d(?:\.\d+)?)?$`)

// An end is one end of a range, as it was typed and as it was read.
type end struct {
	text string
	time time.Time
}

func (e end) isOpen() bool  { return e.text == "" }
func (e end) isClock() bool { return clockPattern.MatchString(e.text) }

func (e end) isSpan() bool {
	_, err := units.ParseDuration(strings.TrimPrefix(e.text, "-"))
	return err == nil
}

// isDate holds for a whole day, such as 2027-01-02 or yesterday.
func (e end) isDate() bool {
	isEpoch := strings.Trim(e.text, "0123456789.") == ""
	return !isEpoch && !e.isSpan() && !strings.Contains(e.text, ":") && e.time.Equal(e.dayAfter(0))
}

func (e end) dayAfter(days int) time.Time {
	year, month, day := e.time.Date()
	return units.StartOfDay(year, month, day+days, e.time.Location())
}

func (e *end) read(label string, now time.Time) error {
	if e.isOpen() {
		return nil
	}
	t, err := filters.ParseTime(e.text, now)
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	e.time = t.In(now.Location())
	return nil
}

// moveTo puts a time of day on another day.
func (e *end) moveTo(day time.Time) {
	if t, err := filters.ParseTime(day.Format(time.DateOnly)+" "+e.text, day); err == nil {
		e.time = t.In(day.Location())
	}
}

func (e end) String() string {
	if e.isOpen() || e.isSpan() {
		return e.text
	}
	return e.time.UTC().Format(time.RFC3339Nano)
}

// ReadRange reads two ends in now's zone. A bare time of day belongs to the day of the other end, and
// a date as the end includes that day.
func ReadRange(from, to string, now time.Time) (Range, error) {
	since, until := end{text: strings.TrimSpace(from)}, end{text: strings.TrimSpace(to)}
	if until.text == "now" {
		until.text = ""
	}
	if err := since.read("From", now); err != nil {
		return Range{}, err
	}
	if err := until.read("To", now); err != nil {
		return Range{}, err
	}
	switch {
	case since.isOpen() || until.isOpen():
	case until.isClock():
		if until.moveTo(since.time); until.time.Before(since.time) {
			until.moveTo(since.dayAfter(1))
		}
	case since.isClock():
		if since.moveTo(until.time); !until.isDate() && since.time.After(until.time) {
			since.moveTo(until.dayAfter(-1))
		}
	}
	if !until.isOpen() && until.isDate() {
		until.time = until.dayAfter(1)
	}
	if !since.isOpen() && !until.isOpen() && !until.time.After(since.time) {
		return Range{}, fmt.Errorf("the range must end after it starts, and this one is from %s to %s", since.time.Format(time.DateTime), until.time.Format(time.DateTime))
	}
	return Range{since.String(), until.String()}, nil
}
