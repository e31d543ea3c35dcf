package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/compact/expire"
	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is stored where, and any problems",
		Example: `  edgelog status
  edgelog status --server http://plant-7:9480 -o json
  edgelog status --check`,
		Args: cobra.NoArgs,
	}
	check := cmd.Flags().Bool("check", false, "exit with 1 if there is any problem")
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var status api.Status
		if err := call(cmd, http.MethodGet, "status", nil, &status); err != nil {
			return err
		}
		err := printStatus(status, format)
		if *check && len(status.Problems) > 0 { // even if the output was closed early, as by head
			return errFailed
		}
		return err
	}
	return cmd
}

func printStatus(status api.Status, format *reportFormat) error {
	if format.isJSON() {
		return printJSON(status)
	}
	return printTable(statusRows(status))
}

func statusRows(s api.Status) [][]string {
	serve := "not running"
	if s.Serving {
		serve = "running"
	}
	unset := "none set"
	if s.LastColdURL != "" {
		unset += "; the last used is " + s.LastColdURL
	}
	rows := [][]string{
		{"Gateway", s.Gateway},
		{"Folder", s.Data},
		{"Serve", serve},
		{"Records", humanize.Comma(s.Records) + " (" + humanize.Comma(s.HeadRecords) + " not yet sealed)"},
		{"Devices", humanize.Comma(s.Devices)},
		{"Hot", inSegments(s.HotBytes, s.HotSegments)},
		{"Cold", inSegments(s.ColdBytes, s.ColdSegments)},
		{"Cold tier", cmp.Or(s.ColdURL, unset)},
	}
	rows = append(rows, encryptionRows(s)...)
	rows = append(rows, upkeepRows(s)...)
	rows = append(rows, sourceRows(s.Sources)...)
	rows = append(rows, alertRows(s)...)
	rows = append(rows, senderRows(s)...)
	rows = append(rows, hubRows(s)...)
	for _, problem := range s.Problems {
		rows = append(rows, []string{"Problem", withAdvice(problem)})
	}
	if len(s.Problems) == 0 {
		rows = append(rows, []string{"Problems", "none"})
	}
	return rows
}

// encryptionRows are left out on a gateway that has never encrypted.
func encryptionRows(s api.Status) (rows [][]string) {
	if len(s.EncryptTo) == 0 && s.EncryptedObjects == 0 {
		return nil
	}
	counts := fmt.Sprintf("%s of %s", humanize.Comma(int64(s.EncryptedObjects)), units.Count(s.EncryptedObjects+s.PlainObjects, "object"))
	rows = [][]string{{"Encrypted", counts}}
	for _, tier := range slices.Sorted(maps.Keys(s.EncryptTo)) {
		for _, recipient := range s.EncryptTo[tier] {
			if tier != s.ColdURL {
				recipient += " in " + tier
			}
			rows = append(rows, []string{"Encrypt to", recipient})
		}
	}
	return rows
}

// upkeepRows tell of the disk budget, of uploads, and of what was deleted.
func upkeepRows(s api.Status) [][]string {
	backlog := inSegments(s.BacklogBytes, s.BacklogSegments)
	if s.UploadsPaused {
		backlog += "; paused by the schedule"
	}
	retention := "for ever"
	if len(s.Retention) > 0 {
		var each []string
		for _, stream := range slices.Sorted(maps.Keys(s.Retention)) {
			each = append(each, stream+" "+s.Retention[stream])
		}
		retention = strings.Join(each, ", ") + "; other streams for ever"
	}
	rows := [][]string{
		{"To upload", backlog},
		{"Disk", units.FormatSize(s.Used) + " of " + units.FormatSize(s.Budget) + "; when full, " + s.WhenFull},
		{"Retention", retention},
	}
	for _, pending := range s.PendingRetentions {
		rows = append(rows, []string{"Will expire", describePending(pending)})
	}
	if s.Expired.Records > 0 {
		rows = append(rows, []string{"Expired", removed(s.Expired)})
	}
	if s.Dropped.Records > 0 {
		rows = append(rows, []string{"Dropped", removed(s.Dropped) + ", lost to a full disk"})
	}
	if s.ObjectsToDelete > 0 {
		rows = append(rows, []string{"To delete", units.Count(s.ObjectsToDelete, "object") + " in the cold tier"})
	}
	if s.BorrowedObjects > 0 {
		rows = append(rows, []string{"Borrowed", units.Count(s.BorrowedObjects, "object") + " that another folder uploaded, and that this one never deletes"})
	}
	for _, advice := range s.Advice {
		rows = append(rows, []string{"Advice", advice})
	}
	return rows
}

func describePending(p expire.PendingRetention) string {
	deletes := "no stored records"
	if p.Deletes.Records > 0 {
		deletes = removed(p.Deletes)
	}
	wait := max((time.Duration(p.Seconds) * time.Second).Round(time.Minute), time.Minute)
	if wait > time.Hour {
		wait = wait.Round(time.Hour)
	}
	return fmt.Sprintf("%s: %s, when its retention of %s takes effect in %s", p.Stream, deletes, p.Retention, units.FormatDuration(wait))
}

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
