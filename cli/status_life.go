package cli

import (
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/units"
	"edgelog/store"
)

// lifeRows tell of the disk budget, of uploads, and of what was deleted.
func lifeRows(s api.Status) [][]string {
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
	if s.Expired.Records > 0 {
		rows = append(rows, []string{"Expired", removed(s.Expired)})
	}
	if s.Dropped.Records > 0 {
		rows = append(rows, []string{"Dropped", removed(s.Dropped) + ", lost to a full disk"})
	}
	if s.DoomedObjects > 0 {
		rows = append(rows, []string{"To delete", units.Count(s.DoomedObjects, "object") + " in the cold tier"})
	}
	if s.BorrowedObjects > 0 {
		rows = append(rows, []string{"Borrowed", units.Count(s.BorrowedObjects, "object") + " that another folder uploaded, and that this one never deletes"})
	}
	return rows
}

func removed(r store.Removal) string {
	return units.Count(r.Records, "record") + " from " + r.Oldest.Format(time.RFC3339) + " to " + r.Newest.Format(time.RFC3339)
}
