package logql

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// A tally counts a selection's records by their labels, in a window that ends at each point of a grid.
type tally struct {
	grid     Grid
	window   int64
	grouping grouping
	room     *room
	isStrict bool     // running out of room is an error
	weighs   bool     // a record counts as its estimated bytes
	sampler  *sampler // if set, it takes the records' numbers, and nothing is counted

	mutex          sync.Mutex
	numbers        map[string]int
	series         []Series // until the end, each value is the change since the one before
	isFull         bool
	entries, bytes int64
}

// A room is what a query may still hold.
type room struct{ series, bytes int }

func (t *tally) run(ctx context.Context, s *Selection, scope Scope) (scan.Result, error) {
	p, q := s.prepare(scope, t.grouping)
	t.numbers = map[string]int{}
	result, err := scope.Store.Scan(ctx, q, func() scan.Visitor {
		return (&counter{tally: t, evaluator: p.newEvaluator()}).visit
	})
	for _, series := range t.series {
		for i := 1; i < len(series.Values); i++ {
			series.Values[i] += series.Values[i-1]
		}
	}
	if t.sampler != nil && err == nil {
		err = t.sampler.reduce(ctx, t.series)
	}
	sortSeries(t.series)
	return result, err
}

// prepare gives the plan and the query for a scan whose result has some labels, and no lines.
func (s *Selection) prepare(scope Scope, result grouping) (*plan, scan.Query) {
	s = s.forStore(scope.Store)
	if !result.without && slices.Contains(result.names, serviceLabel) && !slices.ContainsFunc(s.stages, isParser) {
		s.matchers = append(s.matchers, serviceFallback{})
	}
	p, q := s.plan(result), s.narrow(scope.query())
	if !p.readsLines() && p.source.isEmpty() {
		q.Form = scan.Meta
	}
	return p, q
}

func sortSeries(series []Series) {
	slices.SortFunc(series, func(a, b Series) int {
		return slices.CompareFunc(a.Labels, b.Labels, func(a, b Label) int {
			if a.Name != b.Name {
				return strings.Compare(a.Name, b.Name)
			}
			return strings.Compare(a.Value, b.Value)
		})
	})
}

// A counter is one goroutine's part in a tally.
type counter struct {
	*tally
	evaluator *evaluator
	labels    Labels
	key       []byte
	hits      []hit
	number    float64 // that the row in hand unwraps to
}

type hit struct {
	row    uint32
	series int
	number float64
}

// unlisted is the series of the rows whose own found no room.
const unlisted = 1<<31 - 1

func (c *counter) visit(block *columnar.Block, stream string, rows []uint32) error {
	c.hits = c.hits[:0]
	c.evaluator.evaluate(block, stream, rows, func(labels Labels) int {
		if block.Err() != nil {
			return ruledOut
		}
		if c.sampler != nil && !c.sampler.unwrap.take(&labels, &c.number) {
			return ruledOut
		}
		return c.seriesOf(labels)
	}, func(row uint32, series int) { c.hits = append(c.hits, hit{row, series, c.number}) })
	var times []int64
	if c.grid.Points > 0 && len(c.hits) > 0 {
		times = block.Vector(columnar.Time)
	}
	if block.Err() != nil {
		return nil
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.isFull && c.isStrict {
		return invalidf("the query makes more than %d series, or more points than fit in memory: use sum by, fewer labels or a longer step", maxSeries)
	}
	c.entries += int64(len(c.hits))
	c.bytes += int64(block.TextBytes()) * int64(len(c.hits)) / int64(block.Rows())
	weight := 1.0
	if c.weighs {
		weight = float64(max(1, block.TextBytes()/block.Rows()))
	}
	for _, h := range c.hits {
		switch {
		case times == nil || h.series == unlisted:
		case c.sampler == nil:
			c.count(c.series[h.series].Values, times[h.row], weight)
		default:
			if err := c.sampler.add(h.series, sample{times[h.row], h.number}); err != nil {
				return err
			}
		}
	}
	return nil
}

// count adds to the points whose windows hold a time.
func (t *tally) count(changes []float64, at int64, weight float64) {
	enters, leaves := t.grid.firstFrom(at), t.grid.firstFrom(at+t.window)
	if enters == leaves {
		return
	}
	changes[enters] += weight
	if leaves < len(changes) {
		changes[leaves] -= weight
	}
}

func (c *counter) seriesOf(labels Labels) int {
	c.labels = c.grouping.of(labels, c.labels)
	c.key = c.labels.appendKey(c.key[:0])
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if number, known := c.numbers[string(c.key)]; known {
		return number
	}
	if c.room.series == 0 || c.room.bytes <= 0 {
		c.isFull = true
		return unlisted
	}
	c.room.series, c.room.bytes = c.room.series-1, c.room.bytes-c.labels.size()-8*c.grid.Points
	if c.sampler != nil {
		c.sampler.addSeries()
	}
	c.numbers[string(c.key)] = len(c.series)
	c.series = append(c.series, Series{c.labels.clone(), make([]float64, c.grid.Points)})
	return len(c.series) - 1
}

// A Grid is the times at which a metric has values.
type Grid struct {
	Start  time.Time
	Step   time.Duration
	Points int
}

func newGrid(scope Scope, step time.Duration) (Grid, error) {
	steps := scope.End.Sub(scope.Start) / step
	if steps > maxPoints {
		return Grid{}, invalidf("a step of %v makes more than %d points in this range: use a longer one", step, maxPoints)
	}
	return Grid{scope.Start, step, int(steps) + 1}, nil
}

// At gives the time of a point.
func (g Grid) At(point int) time.Time { return g.Start.Add(time.Duration(point) * g.Step) }

// firstFrom gives the first point that is not before a time, or Points if there is none.
func (g Grid) firstFrom(nanoseconds int64) int {
	since := nanoseconds - g.Start.UnixNano()
	if since <= 0 {
		return 0
	}
	return int(min((since-1)/int64(g.Step)+1, int64(g.Points)))
}
