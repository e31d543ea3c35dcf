package filters

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"edgelog/internal/query/predicate"
)

// parseFormat1 reads the filter of a deletion that release 0.1.0 began: its request's parameters, as in
// a URL. The names are fixed here, so that the flags of commands are free to change.
func parseFormat1(text string) (f Filter, err error) {
	values, err := url.ParseQuery(text)
	if err != nil {
		return f, fmt.Errorf("the filter cannot be read: %w", err)
	}
	if len(values) == 0 { // it would pick every record
		return f, errors.New("the filter is empty")
	}
	if values.Has("as_of") {
		if f.AsOf, err = time.Parse(time.RFC3339Nano, values.Get("as_of")); err != nil {
			return f, fmt.Errorf("the filter's as_of: %w", err)
		}
	}
	f.Zone, f.withHidden = values.Get("timezone"), true
	now, err := f.now()
	if err != nil {
		return f, err
	}
	var flags Flags
	for name, list := range values {
		for _, value := range list {
			if err := flags.setFormat1(name, value, now); err != nil {
				return f, fmt.Errorf("the filter's %s: %w", name, err)
			}
		}
	}
	f.Match = flags.Predicate()
	for _, condition := range values["where"] {
		f.Match.All = append(f.Match.All, predicate.Predicate{Expression: &predicate.Expression{Language: predicate.SQLFormat1, Source: predicate.String(condition)}})
	}
	return f, nil
}

func (f *Flags) setFormat1(name, value string, now time.Time) (err error) {
	switch name {
	case "q":
		f.Text = append(f.Text, value)
	case "not":
		f.Not = append(f.Not, value)
	case "word":
		f.WholeWords, err = strconv.ParseBool(value)
	case "stream":
		f.Stream = value
	case "device":
		f.Devices = append(f.Devices, value)
	case "type":
		f.Types = append(f.Types, value)
	case "module":
		f.Modules = append(f.Modules, value)
	case "level":
		err = f.SetLevel(value)
	case "field":
		err = f.AddField(value)
	case "since":
		f.Since, err = ParseTime(value, now)
	case "until":
		f.Until, err = ParseTime(value, now)
	case "received_since":
		f.ReceivedSince, err = ParseTime(value, now)
	case "where": // it has a language of its own
	case "as_of", "timezone", "cold_limit": // these pick no records
	default:
		err = errors.New("there is no such parameter")
	}
	return err
}
