package api

import (
	"slices"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/remedy"
)

// Omissions are the members of a reply that say what it lacks. Both lists have the same gaps in the same order.
type Omissions struct {
	Incomplete []string `json:"incomplete,omitempty"`
	Gaps       []Gap    `json:"gaps,omitempty"`
}

// A Gap is a scan.Gap with its sentence, for clients that cannot compose that themselves.
type Gap struct {
	scan.Gap
	Message string `json:"message"`
}

// Omitting puts gaps into words, for a reply.
func Omitting(gaps []scan.Gap) (o Omissions) {
	for _, gap := range gaps {
		gap.Detail = remedy.ForCommands(gap.Detail)
		message := gap.String()
		o.Incomplete, o.Gaps = append(o.Incomplete, message), append(o.Gaps, Gap{gap, message})
	}
	return o
}

// Merge adds the gaps of another reply that this one does not have.
func (o *Omissions) Merge(other Omissions) {
	for _, message := range other.Incomplete {
		if !slices.Contains(o.Incomplete, message) {
			o.Incomplete = append(o.Incomplete, message)
		}
	}
	for _, gap := range other.Gaps {
		if !slices.ContainsFunc(o.Gaps, func(known Gap) bool { return known.Message == gap.Message }) {
			o.Gaps = append(o.Gaps, gap)
		}
	}
}
