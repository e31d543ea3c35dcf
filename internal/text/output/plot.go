package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	plotHeight = 15
	// plotMarks tell series apart on any terminal, with no need for colour.
	plotMarks     = "*+ox#@%="
	maxPlotPoints = 200_000
)

var errNotSeries = errors.New("a plot needs a time in the first column and a number in another, as in SELECT time_bucket('5m', ts) AS t, avg(temp) FROM logs GROUP BY t")

// NewPlot draws numbers against the time in the first column. Each number column is a series, and
// each mix of the text columns makes another.
func NewPlot(w io.Writer, width int) Rows { return &plot{out: w, width: width} }

type plot struct {
	out     io.Writer
	width   int
	columns []string
	series  []series
	points  int
	zone    *time.Location
	omitted bool
}

type series struct {
	name   string
	points []point
}

type point struct {
	at    int64 // milliseconds since 1970
	value float64
}

func (p *plot) Start(columns []string) { p.columns = columns }

func (p *plot) Add(row []json.RawMessage) error {
	at, err := time.Parse(time.RFC3339Nano, cellText(row[0]))
	if string(row[0]) == "null" {
		return nil
	} else if err != nil {
		return errNotSeries
	}
	p.zone = at.Location()
	label := ""
	for _, cell := range row[1:] {
		if strings.IndexByte(`"tf`, cell[0]) >= 0 {
			label += cellText(cell) + " "
		}
	}
	for i, cell := range row {
		if number, err := strconv.ParseFloat(string(cell), 64); err == nil {
			p.addPoint(label+p.columns[i], point{at.UnixMilli(), number})
		}
	}
	if p.points > maxPlotPoints {
		return errors.New("there are too many points to plot: use a wider time_bucket")
	}
	return nil
}

func (p *plot) addPoint(name string, added point) {
	i := slices.IndexFunc(p.series, func(s series) bool { return s.name == name })
	if i < 0 && len(p.series) == len(plotMarks) {
		p.omitted = true
		return
	}
	if i < 0 {
		i, p.series = len(p.series), append(p.series, series{name: name})
	}
	p.series[i].points, p.points = append(p.series[i].points, added), p.points+1
}

func (p *plot) End() error {
	if p.points == 0 && p.zone != nil {
		return errNotSeries
	}
	if p.points == 0 {
		return errors.New("there are no rows to plot")
	}
	low, high := p.series[0].points[0], p.series[0].points[0]
	for _, s := range p.series {
		for _, at := range s.points {
			low, high = point{min(low.at, at.at), min(low.value, at.value)}, point{max(high.at, at.at), max(high.value, at.value)}
		}
	}
	labels, margin := make([]string, plotHeight), 0
	for _, line := range []int{0, plotHeight / 2, plotHeight - 1} {
		share := float64(line) / (plotHeight - 1)
		labels[line] = shortNumber(high.value*(1-share)+low.value*share, 5)
		margin = max(margin, len(labels[line]))
	}
	width := max(40, p.width-margin-3)
	var text strings.Builder
	for line, marks := range p.draw(low, high, width) {
		fmt.Fprintf(&text, "%*s |%s\n", margin, labels[line], bytes.TrimRight(marks, " "))
	}
	stamp := func(at point) string { return time.UnixMilli(at.at).In(p.zone).Format(time.DateTime) }
	fmt.Fprintf(&text, "%*s +%s\n%*s  %s%*s\n", margin, "", strings.Repeat("-", width), margin, "", stamp(low), width-len(time.DateTime), stamp(high))
	for i, s := range p.series {
		fmt.Fprintf(&text, "%*s  %c %s\n", margin, "", plotMarks[i], Escape(s.name))
	}
	if p.omitted {
		fmt.Fprintf(&text, "Only the first %d series are drawn.\n", len(plotMarks))
	}
	_, err := io.WriteString(p.out, text.String())
	return err
}

// draw marks every point rather than a mean of those in a column, so that a spike shows.
func (p *plot) draw(low, high point, width int) (lines [plotHeight][]byte) {
	for i := range lines {
		lines[i] = bytes.Repeat([]byte{' '}, width)
	}
	place := func(at, least, most float64, cells int) int {
		if span := most/2 - least/2; span > 0 {
			return int(math.Round((at/2 - least/2) / span * float64(cells-1)))
		}
		return cells / 2
	}
	for i, s := range p.series {
		for _, at := range s.points {
			line := plotHeight - 1 - place(at.value, low.value, high.value, plotHeight)
			lines[line][place(float64(at.at), float64(low.at), float64(high.at), width)] = plotMarks[i]
		}
	}
	return lines
}
