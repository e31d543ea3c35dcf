package parse

import (
	"cmp"
	"slices"
	"time"

	"edgelog/internal/parse/stamp"
)

// When summer time ends, the clocks show one hour twice. A stamp from that hour with no zone gets the
// reading that keeps its input moving forward. That depends on the records around it, so the first such
// stamp of a batch has the whole batch surveyed.

// A repeat is a record whose stamp has two readings.
type repeat struct {
	ordinal       uint32
	first, second int64
	isSecond      bool
}

// repeatChooser is a Parser in its role as a stamp.Chooser.
type repeatChooser Parser

// Choose places the stamp of the current record.
func (c *repeatChooser) Choose(first, second int64) int64 {
	p := (*Parser)(c)
	switch {
	case p.isHelper:
		if len(p.repeats) == 0 || p.repeats[len(p.repeats)-1].ordinal != p.ordinal {
			p.repeats = append(p.repeats, repeat{ordinal: p.ordinal, first: first, second: second})
		}
		return first
	case p.clock.IsLive && p.arrival > first+(second-first)/2:
		return second
	case p.clock.IsLive:
		return first
	case p.repeats == nil:
		p.surveyRepeats()
	}
	at, found := slices.BinarySearchFunc(p.repeats, p.ordinal, func(r repeat, ordinal uint32) int { return cmp.Compare(r.ordinal, ordinal) })
	if found && p.repeats[at].isSecond {
		return second
	}
	return first
}

func (p *Parser) surveyRepeats() {
	batch := p.parseAside(p.framer.data, p.options)
	p.repeats = append([]repeat{}, p.helper.repeats...)
	// A run is the repeats between two records that are clearly outside their hour.
	const slack = int64(2 * time.Minute)
	var before int64
	start, end := 0, 0
	for _, b := range batch.Blocks {
		for row, at := range b.Times {
			switch {
			case end < len(p.repeats) && p.repeats[end].ordinal <= b.Ordinals[row]:
				end++
			case at == p.arrival:
			case start == end:
				before = at
			case max(at-p.repeats[end-1].first, p.repeats[end-1].first-at) > slack:
				p.settleRun(p.repeats[start:end], before, at)
				start, before = end, at
			}
		}
	}
	if start < end {
		p.settleRun(p.repeats[start:end], before, 0)
	}
}

// settleRun decides which stamps of a run are from the second pass through the repeated hour. Turn is the index at which
// the run changes from one pass to the other. Before and after are the times of the records around it, or 0 where the batch ends.
func (p *Parser) settleRun(run []repeat, before, after int64) {
	first, last := &run[0], &run[len(run)-1]
	isNewestFirst := before > first.first || before == 0 && after != 0 && after < last.first
	turn := largestStepBack(run, isNewestFirst)
	switch {
	case turn > 0:
	case first.first == last.first && len(run)%2 == 0 && max(first.first-before, before-first.second) == first.second-first.first:
		turn = len(run) / 2 // hourly readings
	case isNewestFirst || before != 0:
		turn = len(run)
	case after != 0 || p.wasTurnedBefore(first):
		turn = 0
	default:
		turn = len(run)
	}
	for i := range run {
		run[i].isSecond = (i >= turn) != isNewestFirst
	}
}

// largestStepBack finds where the clocks were turned back, or returns 0. Devices may differ by a minute or two.
func largestStepBack(run []repeat, isNewestFirst bool) (turn int) {
	largest := int64(2 * time.Minute)
	for i := 1; i < len(run); i++ {
		step := run[i-1].first - run[i].first
		if isNewestFirst {
			step = -step
		}
		if step > largest {
			largest, turn = step, i
		}
	}
	return turn
}

// wasTurnedBefore reports whether the clocks had already gone back, for a batch that lies wholly within the repeated hour.
// They had if earlier batches showed it, or if the later reading is close to now, as in a file that is being followed.
func (p *Parser) wasTurnedBefore(r *repeat) bool {
	hour, minute, _ := time.Unix(0, r.first).In(cmp.Or(p.options.Zone, time.Local)).Clock()
	return p.framer.trail.IsSecondPass(hour, minute) || max(p.arrival-r.second, r.second-p.arrival) < int64(5*time.Minute)
}

var _ stamp.Chooser = (*repeatChooser)(nil)
