package alert

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/zeebo/xxh3"

	"edgelog/internal/alert/event"
	"edgelog/internal/text/clip"
	"edgelog/store"
)

const (
	maxRows       = 5000
	maxColumns    = 20
	maxValueBytes = 200
	maxTextBytes  = 1000
	pollTimeout   = time.Minute
	// problemsGrace is how long after a start a problem may be missing only because it has not been run into again.
	problemsGrace = 30 * time.Second
)

// A row is what an alert is about.
type row struct {
	Device string            `json:"device,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Values map[string]string `json:"values,omitempty"`
	Text   string            `json:"text,omitempty"` // of a problem
}

// An answer is the rows that a polled rule found. A missing row resolves its alert only if isWhole is set,
// since a query that failed or was incomplete may simply have missed it.
type answer struct {
	rows    map[key]row
	repeats map[key]int // how many later rows had the same device and labels
	isWhole bool
	problem string
	notes   []string // on the query, such as that no record has one of its fields
}

// add stores a row. If an earlier one has the same device and labels, it gets the label "row", so that each has its own alert.
func (a *answer) add(r row) {
	keyOfRow := func() key { return key(xxh3.HashString(r.Device + "\x00" + event.Fingerprint(r.Labels))) }
	first := keyOfRow()
	if _, isTaken := a.rows[first]; isTaken {
		a.repeats[first]++
		r.Labels["row"] = strconv.Itoa(a.repeats[first] + 1)
	}
	a.rows[keyOfRow()] = r
}

// askSQL runs a rule's statement on the records before until, or on all if that is zero.
func askSQL(ctx context.Context, db Database, d *definition, now, until time.Time) answer {
	ctx, cancel := context.WithTimeoutCause(ctx, pollTimeout, fmt.Errorf("it took more than %v", pollTimeout))
	defer cancel()
	a := answer{rows: map[key]row{}, repeats: map[key]int{}}
	among, err := d.records("", now)
	var result store.SQLResult
	if err == nil {
		options := store.SQLOptions{Now: now, ReadOnly: true, ColdLimit: store.SkipCold, Among: among.Within(time.Time{}, until)}
		result, err = db.SQL(ctx, d.spec.SQL, options, func(found store.Row) error {
			if len(a.rows) == maxRows {
				return fmt.Errorf("it gives more than %d rows", maxRows)
			}
			a.add(rowOf(found))
			return nil
		})
	}
	// Records that are lost or only cold will not be in the next answer either.
	at := slices.IndexFunc(result.Incomplete, func(g store.Gap) bool { return g.Cause != store.GapColdSkipped && g.Cause != store.GapDamaged })
	switch {
	case err != nil:
		a.problem = fmt.Sprintf("its query failed, so none of its alerts is resolved: %v", err)
	case at >= 0:
		a.problem = fmt.Sprintf("its answer is incomplete, so none of its alerts is resolved: %v", result.Incomplete[at])
	}
	a.isWhole, a.notes = a.problem == "", result.Notes
	return a
}

// rowOf takes texts for labels, which identify an alert, and the rest for values, which may change while it fires.
func rowOf(found store.Row) row {
	r := row{Labels: map[string]string{}, Values: map[string]string{}}
	for i, value := range found.Values[:min(len(found.Values), maxColumns)] {
		name, label := clip.Valid(found.Columns[i], maxValueBytes), event.LabelName(clip.Valid(found.Columns[i], maxValueBytes))
		switch text := value.String(); {
		case value.Kind == store.KindNull || text == "":
		case name == "device":
			r.Device = clip.Valid(text, maxTextBytes)
		case (value.Kind == store.KindText || value.Kind == store.KindLevel) && !slices.Contains(ownLabels, label):
			r.Labels[label] = clip.Valid(text, maxValueBytes)
		default:
			r.Values[name] = clip.Valid(text, maxValueBytes)
		}
	}
	return r
}

// answerOfProblems identifies a problem by its words before the cause, less the numbers: counts and causes change while it lasts.
func answerOfProblems(problems []string) answer {
	a := answer{rows: map[key]row{}, isWhole: true}
	for _, problem := range problems {
		subject, _, _ := strings.Cut(problem, ": ")
		words := slices.DeleteFunc(strings.Fields(subject), func(word string) bool {
			return unicode.IsDigit(rune(word[0])) || strings.HasSuffix(word, "iB")
		})
		id := fmt.Sprintf("%08x", uint32(xxh3.HashString(strings.Join(words, " "))))
		k := key(xxh3.HashString(id))
		if earlier := a.rows[k].Text; earlier != "" {
			problem = earlier + "; " + problem
		}
		a.rows[k] = row{Labels: map[string]string{"problem": id}, Text: clip.Valid(problem, maxTextBytes)}
	}
	return a
}

func (st *state) takeAnswer(r *rule, found answer) {
	r.problem, r.notes = found.problem, found.notes
	for k, about := range found.rows {
		a, isKnown := r.alerts[k]
		// Problems are few, and one of them is that the memory is used up.
		if isKnown || r.kind == Problems || st.reserve(alertBytes+rowBytes) {
			r.rows[k] = about
			st.hold(r, k, a, st.wall)
		}
	}
	if !found.isWhole {
		return
	}
	for k, a := range r.alerts {
		_, isFound := found.rows[k]
		isFromLastRun := a.last < st.started && time.Duration(st.wall-st.started) < problemsGrace
		if !isFound && (r.kind != Problems || !isFromLastRun) {
			st.release(r, k, a, st.wall)
		}
	}
}
