package cli

import (
	"strings"

	"github.com/dustin/go-humanize"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

// senderRows are the rows of status for the forwarders, the notifiers and the heartbeat. Their problems are among the others.
func senderRows(s api.Status) (rows [][]string) {
	for _, f := range s.Forwarders {
		rows = append(rows, describeSender("Forward", "record", f)...)
	}
	for _, n := range s.Notifiers {
		rows = append(rows, describeSender("Notify", "alert", n)...)
	}
	if h := s.Heartbeat; h != nil {
		last := "none sent yet"
		if h.LastSent != "" {
			last = "last at " + h.LastSent
		}
		rows = append(rows, []string{"Heartbeat", h.To + " every " + h.Every + "; " + last})
	}
	return rows
}

func describeSender(heading, noun string, s api.Sender) [][]string {
	backlog := "backlog " + humanize.Comma(s.Backlog)
	if s.BacklogIsUpperBound {
		backlog = "backlog up to " + humanize.Comma(s.Backlog)
	}
	counts := []string{units.Count(s.Sent, noun) + " sent", backlog}
	if s.Refused > 0 {
		counts = append(counts, humanize.Comma(s.Refused)+" refused")
	}
	if s.Missed > 0 {
		counts = append(counts, "up to "+humanize.Comma(s.Missed)+" expired unsent")
	}
	if s.DailyLimit > 0 {
		counts = append(counts, units.FormatSize(s.BytesToday)+" of "+units.FormatSize(s.DailyLimit)+" today")
	} else if s.Bytes > 0 {
		counts = append(counts, units.FormatSize(s.BytesToday)+" today")
	}
	if s.LastSent != "" {
		counts = append(counts, "last at "+s.LastSent)
	}
	rows := [][]string{
		{heading, s.Name + ": " + string(s.State) + " (" + s.Format + " to " + s.To + ")"},
		{"", "  " + strings.Join(counts, ", ")},
	}
	if s.LastError != "" && !strings.Contains(strings.Join(s.Problems, "\n"), s.LastError) {
		rows = append(rows, []string{"", "  last error: " + s.LastError})
	}
	if s.LastRefused != "" {
		rows = append(rows, []string{"", "  last refused: " + s.LastRefused})
	}
	return rows
}
