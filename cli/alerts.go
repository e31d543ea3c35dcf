package cli

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func alertsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "List the alerts that fire; test rules, and mute them",
		Long: `List the alerts that fire now, newest first, and the mutes. Rules are [alerts.NAME] tables in the
configuration, and run while 'serve' does. The alerts of match and new_pattern rules last no time, so
they are only in 'alerts history'.`,
		Example: `  edgelog alerts
  edgelog alerts --rule freezer-warm --records
  edgelog alerts history --since 7d`,
		Args: cobra.NoArgs,
	}
	params := addParams(cmd, api.AlertsParams)
	addBucketFlags(cmd, params)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := decodeFlags(api.AlertsParams, params, api.NewAlerts(time.Now())); err != nil {
			return err
		}
		var list api.AlertList
		if err := call(cmd, http.MethodGet, "alerts", params, &list); err != nil {
			return err
		}
		if !list.Serving {
			reportNote("serve is not running, so no rule is; these are the alerts from when it stopped")
		}
		if list.Total > len(list.Alerts) {
			reportNote(humanize.Comma(int64(list.Total)) + " alerts fire, and these are the newest: pick others with --rule or --device, or more with --limit")
		}
		if format.isJSON() {
			return cmp.Or(printJSONLines(list.Alerts), reportGaps(list.Incomplete))
		}
		return cmp.Or(printFiring(list), reportGaps(list.Incomplete))
	}
	cmd.AddCommand(alertsHistoryCommand(), alertsRulesCommand(), alertsTestCommand(), alertsMuteCommand(), alertsUnmuteCommand(), alertsSendCommand())
	return cmd
}

func printFiring(list api.AlertList) error {
	err := printAlerts(list.Alerts, list.IsFleet, "SINCE", func(e *event.Event) time.Time { return e.StartsAt }, "No alert fires.")
	if err != nil || len(list.Mutes) == 0 {
		return err
	}
	rows := [][]string{{"MUTE", "GATEWAY", "RULE", "DEVICE", "UNTIL", "REASON"}}
	for _, m := range list.Mutes {
		rows = append(rows, []string{m.ID, cmp.Or(m.Gateway, "-"), m.Rule, m.Device, localTime(m.Until), cmp.Or(m.Reason, "-")})
	}
	for i := 0; i < len(rows) && !list.IsFleet; i++ {
		rows[i] = slices.Delete(rows[i], 1, 2)
	}
	return cmp.Or(printf(""), printTable(rows))
}

// printAlerts prints a table, with each alert's records below it if those were loaded.
func printAlerts(events []event.Event, isFleet bool, timeHeading string, timeOf func(*event.Event) time.Time, ifNone string) error {
	if len(events) == 0 {
		return printf("%s", ifNone)
	}
	rows := [][]string{{timeHeading, "GATEWAY", "STATUS", "RULE", "DEVICE", "SUMMARY"}}
	for i := range events {
		e := &events[i]
		status := string(e.Status)
		if e.OneOff {
			status = "event"
		}
		if e.Muted {
			status += ", muted"
		}
		summary := strings.TrimPrefix(strings.TrimPrefix(e.Headline(), e.Rule), " on "+e.Device)
		rows = append(rows, []string{localTime(timeOf(e)), e.Gateway, status, e.Rule, cmp.Or(e.Device, "-"), cmp.Or(strings.TrimLeft(summary, ": "), "-")})
		for _, line := range e.Before {
			rows = append(rows, []string{"", "", "", "", "", "  " + line.Text})
		}
		for _, line := range e.Records {
			rows = append(rows, []string{"", "", "", "", "", "> " + line.Text})
		}
	}
	for i := 0; i < len(rows) && !isFleet; i++ {
		rows[i] = slices.Delete(rows[i], 1, 2)
	}
	return printTable(rows)
}

func alertsRulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rules",
		Short:   "List the rules, and what each has done since serve started",
		Example: "  edgelog alerts rules",
		Args:    cobra.NoArgs,
	}
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var list api.AlertRules
		if err := call(cmd, http.MethodGet, "alerts/rules", nil, &list); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSONLines(list.Rules)
		}
		rows := [][]string{{"RULE", "KIND", "FIRING", "PENDING", "FIRED", "NOTES"}}
		for _, r := range list.Rules {
			rows = append(rows, []string{r.Name, string(r.Kind), humanize.Comma(int64(r.Firing)), humanize.Comma(int64(r.Pending)), humanize.Comma(r.Fired),
				cmp.Or(strings.Join(ruleNotes(r), "; "), "-")})
		}
		return printTable(rows)
	}
	return cmd
}

func ruleNotes(r alert.RuleStatus) (notes []string) {
	switch r.Kind {
	case alert.Silent:
		notes = append(notes, "watches "+units.Count(r.Watched, "device"))
	case alert.NewPattern:
		notes = append(notes, "knows "+units.Count(r.Watched, "pattern"))
	}
	if r.QuietSeconds > 0 {
		notes = append(notes, "only learns for another "+units.FormatDuration(time.Duration(r.QuietSeconds)*time.Second))
	}
	if r.Grouped > 0 {
		notes = append(notes, humanize.Comma(r.Grouped)+" grouped in storms")
	}
	if r.TooOld > 0 {
		notes = append(notes, units.Count(r.TooOld, "record")+" older than max_age raised nothing")
	}
	if r.Doubt != "" {
		notes = append(notes, r.Doubt)
	}
	return notes
}

// alertRows are the rows of status for the rules. Their problems are among the others.
func alertRows(s api.Status) (rows [][]string) {
	if len(s.Alerts) == 0 {
		return nil
	}
	firing := 0
	for _, r := range s.Alerts {
		firing += r.Firing
		var words []string
		if r.Firing > 0 {
			words = append(words, humanize.Comma(int64(r.Firing))+" firing")
		}
		if r.Firing > 0 || r.QuietSeconds > 0 || r.TooOld > 0 || r.Doubt != "" {
			rows = append(rows, []string{"", "  " + r.Name + ": " + strings.Join(append(words, ruleNotes(r)...), "; ")})
		}
	}
	sum := units.Count(len(s.Alerts), "rule") + ", " + humanize.Comma(int64(firing)) + " firing"
	if len(s.Mutes) > 0 {
		sum += ", " + units.Count(len(s.Mutes), "mute")
	}
	return append([][]string{{"Alerts", sum}}, rows...)
}
