package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/sql"
	"edgelog/internal/text/typo"
	"edgelog/store"
)

// A reach is the furthest stage of a rule that any record has got to. A rule with a misspelt field name is valid
// and never fires, and only its reach tells it from a correct rule that has had nothing to report.
type reach uint8

const (
	noRecord     reach = iota
	outsideWhere       // there were records, but none met its where
	undecided          // some did, but its condition was NULL for each
	decided
)

// doubt says why the records that the rule has seen could not have made it fire, or gives "".
func (r *rule) doubt(streams []string) string {
	switch stream := r.spec.Stream; {
	case stream != "" && !slices.Contains(streams, stream):
		return fmt.Sprintf("the stream %q has no records%s", stream, typo.Suggest(stream, streams))
	case r.reach == outsideWhere:
		return "no record has met its where"
	case r.reach == undecided:
		return "its condition" + inBrackets(cmp.Or(r.spec.When, r.spec.Match)) + " is NULL for every record so far: check the fields' names, and that no text is compared with a number"
	}
	return strings.Join(r.notes, "; ")
}

// unknownFields has a note on each field of a rule's conditions that no stored record has.
func (d *definition) unknownFields(ctx context.Context, db Database, now time.Time, coldLimit int64) (notes []string) {
	for _, text := range []string{d.spec.Where, d.spec.Match, d.spec.When} {
		if text == "" {
			continue
		}
		if condition, err := sql.Restrict(&store.Query{Stream: d.spec.Stream, ColdLimit: coldLimit}, text, now); err == nil {
			notes = append(notes, condition.Notes(ctx, db)...)
		}
	}
	return slices.Compact(notes)
}
