package segment

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"edgelog/internal/storage/block"
)

const (
	// MaxSpan is the time that a segment covers, unless that would make it tiny.
	MaxSpan = 7 * 24 * time.Hour
	// MaxGap is the longest gap in time that even a tiny segment spans. Outliers further away get their own segment.
	MaxGap = 13 * MaxSpan

	tinyRows = 8192
	// Times this far ahead of the clock are outliers too.
	strayLead = 24 * time.Hour
)

// ErrUnsealable marks a failure of Seal that lies in the records, so that trying again cannot help.
var ErrUnsealable = errors.New("the records cannot be sealed")

// Unsealed is one stream's part of a head.
type Unsealed struct {
	Stream  string
	Head    uint32
	Arrived time.Duration
	Blocks  []*block.Block // in order of arrival
	Hurried bool           // the head was full, so writers may be waiting
	Late    bool           // many records came out of order, so more may: keep a filter of identities

	Progress func(rows int) // if not nil, is told each time that about so many more rows are done
}

// Seal writes the records of a head as segments: one, unless their times lie far apart.
func (b *Builder) Seal(ctx context.Context, head Unsealed, now time.Time) ([]File, error) {
	j := job{Builder: b, ctx: ctx, info: Info{Stream: head.Stream, Head: head.Head, Arrived: head.Arrived}, settings: b.settings(head.Stream), progress: head.Progress}
	files, err := j.run(func() error {
		order, err := sortHead(head.Blocks, j.buffers, now.Add(strayLead).UnixNano())
		if err != nil {
			return err
		}
		total := int64(0)
		for _, source := range head.Blocks {
			number := j.addSource(source)
			total += int64(source.Rows()) * int64(j.weights[number].window)
		}
		j.thorough = !head.Hurried && len(order.devices) <= thoroughRows
		j.slack = j.window - int(total/(total/int64(j.window)+1))
		for _, rows := range order.periods {
			if head.Late || j.settings.Key != nil {
				j.identities = len(rows)
			}
			if err := j.sealRows(order, rows); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil && !errors.As(err, new(diskError)) {
		err = fmt.Errorf("%w: %w", ErrUnsealable, err)
	}
	return files, err
}

func (j *job) sealRows(order *headOrder, rows []uint32) error {
	for i, row := range rows {
		if i == 0 || order.devices[row] != order.devices[rows[i-1]] {
			if err := j.startDevice(); err != nil {
				return err
			}
		}
		if err := j.add(order.pick(row)); err != nil {
			return err
		}
	}
	return j.endSegment()
}

// period counts how many of the rows, which are oldest first, make the next segment.
func period(rows []uint32, times []int64, future int64) int {
	timeOf := func(i int) int64 { return times[rows[i]] }
	weekEnd := func(start int) int {
		return start + sort.Search(len(rows)-start, func(i int) bool {
			t := timeOf(start + i)
			return t-timeOf(start) > int64(MaxSpan) || t > future && timeOf(start) <= future
		})
	}
	end := weekEnd(0)
	for end < min(tinyRows, len(rows)) {
		next := weekEnd(end)
		if next-end >= tinyRows || timeOf(end)-timeOf(end-1) > int64(MaxGap) || timeOf(end) > future && timeOf(0) <= future {
			break
		}
		end = next
	}
	return end
}
