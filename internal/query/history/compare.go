package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
)

const (
	// maxBatchBytes bounds the changes of a batch, which may be far larger than its rows.
	maxBatchBytes = 2 << 20
	// differenceBytes is about what listing a field takes, besides its text.
	differenceBytes = 256
)

// Compare gives each row's change. One that tells of none has no Action. A snapshot's previous one is
// sought in all that scope matches, whichever filters chose the rows. It may fail with pick.ErrTooMany.
func (l *Log) Compare(ctx context.Context, s *pick.Session, scope scan.Query, rows []pick.Row) ([]Change, error) {
	return l.compare(ctx, s, scope, rows, nil)
}

func (l *Log) compare(ctx context.Context, s *pick.Session, scope scan.Query, rows []pick.Row, survey *pick.Survey) ([]Change, error) {
	changes := make([]Change, len(rows))
	bytes := 0
	isFull := func() bool { return bytes > maxBatchBytes && len(rows) > 1 }
	describe := func(c *Change, field string, old, now gjson.Result) {
		if !isFull() {
			l.describe(c, field, old, now)
			for _, d := range c.Fields {
				bytes += differenceBytes + len(d.Field) + len(d.Old) + len(d.New)
			}
		}
	}
	wants, wanted := []*pick.Want{}, []int{}
	for i := range rows {
		row, c := &rows[i], &changes[i]
		*c = Change{Time: time.Unix(0, row.Place.Time).UTC(), Place: row.Place, Gateway: row.Gateway, Stream: row.Stream, Device: row.Device(),
			Entity: l.entityOf(row), Key: l.key.Of(row), By: jsonvalue.Text(row.Get(l.By))}
		if l.Snapshot == "" {
			describe(c, jsonvalue.Text(row.Get(l.Field)), row.Get(l.Before), row.Get(l.After))
			continue
		}
		now := row.Get(l.Snapshot)
		if c.Key == "" || !now.Exists() {
			continue
		}
		wanted, wants = append(wanted, i), append(wants, &pick.Want{Key: c.Key, Before: row.Place, Take: func(previous *pick.Row) bool {
			old := previous.Get(l.Snapshot)
			if !old.Exists() || previous.Gateway != c.Gateway || l.entityOf(previous) != c.Entity {
				return false
			}
			describe(c, "", old, now)
			return true
		}})
	}
	if err := l.Restrict(&scope); err != nil {
		return nil, err
	}
	if err := s.Latest(ctx, scope, l.key, append(slices.Clip(l.entity.Paths), l.Snapshot), wants, survey); err != nil {
		return nil, err
	}
	for n, want := range wants {
		c, now := &changes[wanted[n]], rows[wanted[n]].Get(l.Snapshot)
		if !want.Found || want.Gaps != nil {
			describe(c, "", gjson.Result{}, now)
		}
		if want.Gaps != nil {
			c.Action = Unknown
			s.AddGaps(want.Gaps)
		}
	}
	if isFull() {
		return nil, pick.ErrTooMany
	}
	return changes, nil
}

// describe fills in how old became now, which are values of the field if one is named.
func (l *Log) describe(c *Change, field string, old, now gjson.Result) {
	if old.Type == gjson.Null {
		old = gjson.Result{}
	}
	if now.Type == gjson.Null {
		now = gjson.Result{}
	}
	d := differ{log: l, fields: []Difference{}}
	if field != "" {
		d.compare(field, field, old, now)
	} else {
		// A state that is one value, such as a firmware version, needs a name for ignore and only to judge it by.
		oldObject, oldValue := splitState(old)
		nowObject, nowValue := splitState(now)
		name := cmp.Or(l.Snapshot, "value")
		d.members("", "", oldObject, nowObject)
		d.compare(name, name, oldValue, nowValue)
	}
	switch c.Fields = d.fields; {
	case l.Field == "" && !old.Exists() && now.Exists():
		c.Action = Created
	case l.Field == "" && old.Exists() && !now.Exists():
		c.Action = Deleted
	case len(c.Fields) > 0:
		c.Action = Updated
	default:
		c.Action = ""
	}
}

func splitState(state gjson.Result) (object, value gjson.Result) {
	if state.IsObject() {
		return state, value
	}
	return object, state
}
