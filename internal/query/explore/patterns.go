package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// A Pattern is one kind of message.
type Pattern struct {
	Text    string    `json:"pattern"` // empty for the records that have neither a message nor a text field
	Count   int64     `json:"count"`
	Devices int       `json:"devices"`
	Level   string    `json:"level,omitempty"` // the worst
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Example Example   `json:"example"`
}

// An Example is the newest record of a kind.
type Example struct {
	Device string `json:"device"`
	Msg    string `json:"msg"`
	Fields string `json:"fields,omitempty"` // the start of their JSON, if there is no message
}

// A PatternList has the commonest kinds first.
type PatternList struct {
	Patterns   []Pattern
	Kinds      int // how many there are, whatever the limit
	Incomplete []scan.Gap
}

// Patterns lists up to q.Limit kinds of message among the records that match. Unless newSince is
// zero, it lists only those that no match before then has.
func Patterns(ctx context.Context, db *store.Store, q store.Query, newSince time.Time) (*PatternList, error) {
	c := newCensus()
	recent, earlier := q.Within(newSince, time.Time{}), q.Within(time.Time{}, newSince)
	result, err := db.Scan(ctx, recent, func() scan.Visitor { return (&counter{census: c}).count })
	if err != nil {
		return nil, err
	}
	if newSince.After(q.Since) && len(c.kinds) > 0 {
		earlier.ColdLimit = scan.ColdLeft(q.ColdLimit, result.Stats.Downloaded)
		before, err := db.Scan(ctx, earlier, func() scan.Visitor { return (&counter{census: c}).forget })
		if err != nil {
			return nil, err
		}
		result.Incomplete = scan.AddGaps(result.Incomplete, before.Incomplete...)
	}
	list := c.list(q.Limit)
	list.Incomplete = append(result.Incomplete, c.gaps()...)
	return list, nil
}

func (c *census) list(limit int) *PatternList {
	list := &PatternList{Patterns: make([]Pattern, 0, len(c.kinds)), Kinds: len(c.kinds)}
	for text, k := range c.kinds {
		list.Patterns = append(list.Patterns, Pattern{Text: text, Count: k.count, Devices: k.devices, Level: k.level.String(),
			First: time.Unix(0, k.first).UTC(), Last: time.Unix(0, k.newest.Time).UTC(), Example: k.example})
	}
	slices.SortFunc(list.Patterns, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Text, b.Text))
	})
	if limit > 0 {
		list.Patterns = list.Patterns[:min(limit, list.Kinds)]
	}
	return list
}

func (c *census) gaps() (gaps []scan.Gap) {
	if c.leftOut > 0 {
		gaps = append(gaps, scan.Gapf(scan.Truncated, "there are too many kinds to hold, so those of %s were left out: add filters",
			units.Count(c.leftOut, "record")))
	}
	if c.devicesLeftOut {
		gaps = append(gaps, scan.Gapf(scan.Truncated, "there are too many devices to hold for each kind, so some counts of devices are too low: add filters"))
	}
	return gaps
}

// forget drops the kinds that some rows have.
func (c *counter) forget(block *columnar.Block, _ string, rows []uint32) error {
	if c.namer.nameRows(block, rows); block.Err() != nil {
		return nil
	}
	isPresent := make([]bool, len(c.namer.names))
	for _, row := range rows {
		isPresent[c.namer.kindOf[row]] = true
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, name := range c.namer.names {
		if isPresent[i] {
			delete(c.kinds, name)
		}
	}
	return nil
}
