package loki

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/logql"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	maxFormBytes = 256 << 10
	maxLines     = 5000
)

// latest keeps sums of times and ranges within an int64 of nanoseconds.
var latest = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// A form reads a request's parameters, and keeps the first failure. It ignores those that it does
// not know, since each version of Grafana sends some more.
type form struct {
	*http.Request
	err error
}

func readForm(w http.ResponseWriter, r *http.Request) *form {
	f := &form{Request: r}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		f.fail("the parameters cannot be read: %v", err)
	}
	for name, values := range f.Form {
		if err := api.RefuseRepeat(name, values); err != nil && name != "match" && name != "match[]" {
			f.fail("%.100v", err)
		}
	}
	return f
}

func (f *form) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%w: %s", store.ErrInvalid, fmt.Sprintf(format, args...))
	}
}

func (f *form) query(text string) logql.Query {
	q, err := logql.Parse(text)
	if f.err == nil {
		f.err = err
	}
	return q
}

// selection takes no text for every record.
func (f *form) selection(text string) *logql.Selection {
	if text == "" {
		return &logql.Selection{}
	}
	q := f.query(text)
	if q.Logs == nil {
		f.fail("this route takes a selector such as {device=\"pump-7\"}, and no function of one")
	}
	return q.Logs
}

// scope reads start and end. By default they are the last span.
func (f *form) scope(db *store.Store, span time.Duration) logql.Scope {
	end := f.time("end", time.Now())
	start := f.time("start", end.Add(-f.duration("since", span)))
	if end.Before(start) {
		f.fail("the end is before the start")
	} else if end.Sub(start) > latest.Sub(time.Unix(0, 0)) {
		f.fail("since reaches too far back")
	}
	return logql.Scope{Store: db, Start: start, End: end, ColdLimit: api.DefaultColdLimit}
}

// time reads RFC 3339, nanoseconds, or seconds, which have a fraction or at most ten digits.
func (f *form) time(name string, otherwise time.Time) time.Time {
	text := f.Form.Get(name)
	if text == "" {
		return otherwise
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		unit := "ns"
		if len(text) <= 10 || strings.Contains(text, ".") {
			unit = "s"
		}
		var since time.Duration
		if _, err = strconv.ParseFloat(text, 64); err == nil {
			since, err = time.ParseDuration(text + unit) // exact, where a float is not
		}
		t = time.Unix(0, int64(since))
	}
	if err != nil || t.Unix() < 0 || t.After(latest) {
		f.fail("%s: %.40q is not a time from 1970 to 2200, in RFC 3339, seconds or nanoseconds", name, text)
	}
	return t
}

func (f *form) duration(name string, otherwise time.Duration) time.Duration {
	text := f.Form.Get(name)
	if text == "" {
		return otherwise
	}
	span, err := units.ParseDuration(text)
	if err != nil {
		span, err = units.ParseDuration(text + "s")
	}
	if err != nil || span < time.Millisecond {
		f.fail("%s: %.40q is not a span of at least 1ms, such as 15s or a number of seconds", name, text)
	}
	return span
}

// step makes about 250 points unless the request says otherwise.
func (f *form) step(scope logql.Scope) time.Duration {
	return f.duration("step", time.Duration(max(1, scope.End.Sub(scope.Start).Seconds()/250))*time.Second)
}

func (f *form) limit() int { return f.count("limit", 100) }

// count reads a number of lines or of other things to list.
func (f *form) count(name string, otherwise int) int {
	text := f.Form.Get(name)
	if text == "" {
		return otherwise
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > maxLines {
		f.fail("%s: %.40q is not a number from 1 to %d", name, text, maxLines)
	}
	return count
}

func (f *form) isForward() bool {
	direction := strings.ToLower(f.Form.Get("direction"))
	if direction != "" && direction != "forward" && direction != "backward" {
		f.fail("direction: %.40q is neither forward nor backward", direction)
	}
	return direction == "forward"
}
