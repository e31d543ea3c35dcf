package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"edgelog/internal/api"
	"edgelog/internal/units"
)

// addSourceFlags lets --syslog and --mqtt-topic be given more than once.
func addSourceFlags(flags *pflag.FlagSet) {
	addSettings(flags, "syslog", "mqtt", "mqtt-topic")
	for _, name := range []string{"syslog", "mqtt-topic"} {
		flags.Lookup(name).Value = new(commaList)
	}
}

type commaList []string

func (l *commaList) String() string         { return strings.Join(*l, ",") }
func (l *commaList) Type() string           { return "string" }
func (l *commaList) Set(value string) error { *l = append(*l, value); return nil }

// sourceRows are the rows of status for the sources. Their problems are among the others.
func sourceRows(sources []api.Source) (rows [][]string) {
	for _, s := range sources {
		state := s.Kind + " " + s.Name + ": " + string(s.State)
		if s.Detail != "" && !strings.HasSuffix(s.Detail, s.Name) {
			state += " (" + s.Detail + ")"
		}
		counts := []string{units.Count(s.Records, "record")}
		for _, each := range []struct {
			n    int64
			what string
		}{{s.Duplicates, "duplicate"}, {s.Unparsed, "unparsed"}, {s.Refused, "refused"}, {s.Dropped, "dropped"}, {s.Lost, "lost"}} {
			if each.n > 0 {
				counts = append(counts, humanize.Comma(each.n)+" "+each.what)
			}
		}
		if noun := map[string]string{"syslog": "connection", "kafka": "partition", "file": "file"}[s.Kind]; noun != "" && s.Open > 0 {
			counts = append(counts, units.Count(s.Open, noun))
		}
		if s.LastRecord != "" {
			counts = append(counts, "last at "+s.LastRecord)
		}
		rows = append(rows, []string{"Source", state}, []string{"", "  " + strings.Join(counts, ", ")})
		if s.Warning != "" {
			rows = append(rows, []string{"", "  " + s.Warning})
		}
	}
	return rows
}
