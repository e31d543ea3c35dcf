package scan

import (
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
)

// An across finds a needle in a text record's line where no one value holds it. Such a match
// takes in some of the template's own text, and each run of the needle that cannot lie there is within
// one value. So only lines that have all those runs are written out.
type across struct {
	needle  *pattern.Needle
	covered []bool // by the templates judged since reset

	runsOf []bool
	runs   []condition
}

func newAcross(text string, reach pattern.Reach) *across {
	needle := pattern.NewNeedle(text, reach)
	return &across{needle: needle, covered: make([]bool, needle.Length())}
}

// judge says whether the needle can reach beyond one value of a template.
func (a *across) judge(template pattern.Pattern) (pattern.Verdict, []uint64) {
	verdict := pattern.None
	if template.Kind() != pattern.Template {
		return verdict, nil
	}
	for seam := range block.Seams(template) {
		if seam == nil {
			for i := range a.covered {
				a.covered[i] = true
			}
		}
		if seam == nil || a.needle.Cover(seam, a.covered) {
			verdict = pattern.Some
		}
	}
	return verdict, nil
}

func (a *across) uncoveredRuns() []condition {
	if !slices.Equal(a.runsOf, a.covered) {
		a.runsOf, a.runs = slices.Clone(a.covered), nil
		for _, run := range a.needle.Uncovered(a.covered) {
			a.runs = append(a.runs, search(wasSent, run))
		}
	}
	return a.runs
}

// blocks returns those that a summary cannot rule out.
func (a *across) blocks(summary *segment.Summary) filter.Bitmap {
	clear(a.covered)
	templates := hasRole(block.Layout)
	blocks := summary.Find(segment.Search{In: templates, Judge: a.judge}).Blocks
	if len(blocks) == 0 {
		return nil
	}
	for _, run := range a.uncoveredRuns() {
		with := summary.Find(run.Search).Blocks
		blocks = blocks[:min(len(blocks), len(with))]
		for i := range blocks {
			blocks[i] &= with[i]
		}
	}
	// The runs say nothing of templates that the summary does not list.
	none := func(pattern.Pattern) (pattern.Verdict, []uint64) { return pattern.None, nil }
	blocks.Union(summary.Find(segment.Search{In: templates, Judge: none}).Blocks)
	return blocks
}

// narrowAcross is narrow for a text search in a block that has templates.
func (s *sieve) narrowAcross(f *block.Frame, c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	lacks := *c
	lacks.negated, lacks.across = true, nil
	s.lacking = s.narrow(f, &lacks, append(s.lacking[:0], rows...), places, number)
	s.lacking = Without(s.lacking, s.findAcross(f, c.across, s.lacking, number))
	if c.negated {
		return rows[:copy(rows, s.lacking)]
	}
	return Without(rows, s.lacking)
}

func (s *sieve) findAcross(f *block.Frame, a *across, rows []uint32, number int) []uint32 {
	clear(a.covered)
	templates := f.Outline(f.Block().Templates())
	s.verdicts = s.verdicts[:0]
	for i := range templates.Patterns {
		verdict, _ := a.judge(templates.Patterns[i].Text)
		s.verdicts = append(s.verdicts, verdict)
	}
	if !slices.Contains(s.verdicts, pattern.Some) {
		return nil
	}
	s.crossing = append(s.crossing[:0], rows...)
	rows = s.crossing
	for _, run := range a.uncoveredRuns() {
		if len(rows) > 0 {
			rows = s.narrow(f, &run, rows, nil, number)
		}
	}
	return slices.DeleteFunc(rows, func(row uint32) bool {
		if !f.IsLine(row) {
			return true
		}
		s.line = f.AppendRaw(s.line[:0], row)
		return !a.needle.In(s.line)
	})
}
