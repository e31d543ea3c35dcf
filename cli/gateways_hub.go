package cli

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

// listHubGateways is the command gateways at a hub. With a silence, it lists only those that have been away for so long.
func listHubGateways(cmd *cobra.Command, names []string, silence time.Duration, format *reportFormat) error {
	var list api.GatewayList
	if err := call(cmd, http.MethodGet, "gateways", url.Values{api.GatewayParam: names}, &list); err != nil {
		return err
	}
	gateways := slices.DeleteFunc(list.Gateways, func(g api.Gateway) bool {
		return silence > 0 && (g.State == api.GatewayConnected || time.Since(stateSince(g)) < silence)
	})
	var err error
	if format.isJSON() {
		err = printJSONLines(gateways)
	} else {
		err = printHubGateways(gateways)
	}
	if err != nil {
		return err
	}
	return reportGaps(list.Incomplete)
}

// stateSince is the last upload for a gateway that is only in the bucket.
func stateSince(g api.Gateway) time.Time {
	if g.Since.IsZero() && g.Uploads != nil {
		return g.Uploads.LastUpload
	}
	return g.Since
}

func printHubGateways(gateways []api.Gateway) error {
	rows := [][]string{{"GATEWAY", "STATE", "SINCE", "VERSION", "CONFIG", "BACKLOG", "PROBLEMS", "ALERTS"}}
	var details [][]string
	for _, g := range gateways {
		row := []string{g.Name, string(g.State), localTime(stateSince(g)), cmp.Or(g.Version, "-"), "-", "-", "-", "-"}
		if !g.Reported.IsZero() {
			copy(row[4:], []string{g.ConfigHash, units.FormatSize(g.BacklogBytes), strconv.Itoa(len(g.Problems)), strconv.Itoa(g.FiringAlerts)})
		}
		rows = append(rows, row)
		for _, problem := range g.Problems {
			details = append(details, []string{g.Name, "problem", problem})
		}
		if len(g.FiringRules) > 0 {
			details = append(details, []string{g.Name, "firing", strings.Join(g.FiringRules, ", ")})
		}
	}
	if err := printTable(rows); err != nil || len(details) == 0 {
		return err
	}
	return cmp.Or(printf(""), printTable(details))
}

// hubRows are the rows of status for a gateway's link to its hub, or for a hub's gateways.
func hubRows(s api.Status) (rows [][]string) {
	if link := s.Hub; link != nil {
		state := "connected since " + localTime(link.Since)
		if !link.Connected {
			state = "not connected: " + cmp.Or(link.Error, "trying")
		}
		used := units.FormatSize(link.UsedToday)
		if link.DailyLimit > 0 {
			used += " of " + units.FormatSize(link.DailyLimit)
		}
		rows = append(rows, []string{"Hub", link.URL + ": " + state}, []string{"", "  rights: " + cmp.Or(link.Rights, "none") + "; " + used + " today"})
	}
	if s.Gateways != nil {
		counts := []string{strconv.Itoa(s.Gateways[api.GatewayConnected]) + " connected"}
		for _, state := range []api.GatewayState{api.GatewayAway, api.GatewayQuiet, api.GatewayInvited, api.GatewayRevoked} {
			if count := s.Gateways[state]; count > 0 {
				counts = append(counts, strconv.Itoa(count)+" "+string(state))
			}
		}
		rows = append(rows, []string{"Gateways", strings.Join(counts, ", ")})
	}
	return rows
}

// reportYetToDo names the gateways that have not done a deletion, a line for each reason.
func reportYetToDo(failures []api.GatewayFailure, lead string) error {
	if len(failures) == 0 {
		return nil
	}
	var reasons []string
	byReason := map[string][]string{}
	for _, f := range failures {
		if byReason[f.Reason] == nil {
			reasons = append(reasons, f.Reason)
		}
		byReason[f.Reason] = append(byReason[f.Reason], f.Gateway)
	}
	notef("%s", lead)
	for _, reason := range reasons {
		notef("  %s: %s", strings.Join(byReason[reason], ", "), reason)
	}
	return errPartial
}
