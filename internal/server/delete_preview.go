package server

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/output"
	"edgelog/store"
)

// These bound a preview, and the memory of making it, whatever the number of devices.
const (
	maxCountedNames = 1000 // devices; the records of further ones are counted together
	maxShownNames   = 5
	maxSamples      = 3
	maxSampleBytes  = 200
)

// preview counts the records that a filter would delete, and sums them up for whoever must confirm it.
func (s *Server) preview(ctx context.Context, q *api.Query, result *api.DeleteResult) error {
	summary := matchSummary{oldest: math.MaxInt64, newest: math.MinInt64}
	counting := q.Query
	counting.Form = scan.Meta
	scanned, err := s.store.Scan(ctx, counting, func() scan.Visitor { return summary.add })
	if result.Records, result.Omissions = summary.records, api.Omitting(scanned.Incomplete); err != nil || summary.records == 0 {
		return err
	}
	result.Preview = &api.DeletePreview{
		Oldest: time.Unix(0, summary.oldest).In(q.Zone), Newest: time.Unix(0, summary.newest).In(q.Zone),
		Streams: summary.streams.top(maxShownNames), Devices: summary.devices.top(maxShownNames),
		Levels: summary.levels.top(maxCountedNames), // all of them, since a single error may be the one that matters
	}
	sampling, style := q.Query, output.Style{Format: output.Text, Zone: q.Zone}
	sampling.Limit = maxSamples
	_, err = s.store.Query(ctx, sampling, func(r *store.Record) error {
		line := strings.TrimSuffix(string(style.AppendRecord(nil, r)), "\n")
		result.Preview.Samples = append(result.Preview.Samples, clip.Text(line, maxSampleBytes))
		return nil
	})
	return err
}

// A matchSummary is filled by all the goroutines of a scan.
type matchSummary struct {
	mutex                    sync.Mutex
	records, oldest, newest  int64
	streams, devices, levels nameCounter
}

func (m *matchSummary) add(block *columnar.Block, stream string, rows []uint32) error {
	times, devices, levels := block.Vector(columnar.Time), block.Part(columnar.Device), block.Part(columnar.Level)
	if err := block.Err(); err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.records += int64(len(rows))
	for _, row := range rows {
		m.oldest, m.newest = min(m.oldest, times[row]), max(m.newest, times[row])
		m.streams.add([]byte(stream))
		m.devices.add(devices.Text(row))
		m.levels.add([]byte(columnar.LevelOf(levels.Text(row)).String()))
	}
	return nil
}

// A nameCounter counts records by name, for the first maxCountedNames names that it sees.
type nameCounter struct {
	counts map[string]*int64
	others int64
}

func (c *nameCounter) add(name []byte) {
	switch count := c.counts[string(name)]; {
	case count != nil:
		*count++
	case len(c.counts) == maxCountedNames:
		c.others++
	case c.counts == nil:
		c.counts = map[string]*int64{string(name): new(int64(1))}
	default:
		c.counts[string(name)] = new(int64(1))
	}
}

// top gives the names with the most records.
func (c *nameCounter) top(limit int) api.Breakdown {
	var all []api.NameCount
	for name, count := range c.counts {
		all = append(all, api.NameCount{Name: name, Records: *count})
	}
	slices.SortFunc(all, func(a, b api.NameCount) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Name, b.Name))
	})
	breakdown := api.Breakdown{Most: all[:min(limit, len(all))], OtherRecords: c.others}
	for _, rest := range all[len(breakdown.Most):] {
		breakdown.OtherRecords += rest.Records
	}
	return breakdown
}
