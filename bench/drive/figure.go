package drive

import (
	"strconv"

	"github.com/dustin/go-humanize"
)

// A Figure is one line of a report.
type Figure struct {
	Label        string
	Value        float64
	MoreIsBetter bool
	Headline     bool // one of the few that a chart shows
}

// Figures lists all but the queries' times, always in the same order.
func (r Result) Figures() []Figure {
	return []Figure{
		{Label: "Records a second", Value: r.RecordsPerSecond, MoreIsBetter: true, Headline: true},
		{Label: "Acknowledgement median, ms", Value: r.AckMedianMS},
		{Label: "Acknowledgement p99, ms", Value: r.AckP99MS},
		{Label: "CPU a record, µs", Value: r.CPUMicros, Headline: true},
		{Label: "Peak memory, MiB", Value: r.PeakMiB, Headline: true},
		{Label: "Disk a record, bytes", Value: r.DiskBytes, Headline: true},
		{Label: "Flash writes a record, bytes", Value: r.WrittenBytes, Headline: true},
	}
}

// QueryFigures lists the queries' median times, and the memory that they took.
func (r Result) QueryFigures() (figures []Figure) {
	if len(r.Queries) == 0 {
		return nil
	}
	for _, query := range r.Queries {
		figures = append(figures, Figure{Label: query.Name + ", ms", Value: query.MedianMS})
	}
	return append(figures, Figure{Label: "Peak memory in queries, MiB", Value: r.QueryPeakMiB})
}

// Spell gives a figure to three digits or so, and says when it could not be measured.
func Spell(value float64) string {
	switch {
	case value == 0:
		return "not measured"
	case value < 10:
		return strconv.FormatFloat(value, 'f', 2, 64)
	case value < 100:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return humanize.Comma(int64(value + 0.5))
}

// MiB converts from bytes.
func MiB(bytes int64) float64 { return float64(bytes) / (1 << 20) }
