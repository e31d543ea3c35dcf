package storage_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

var extraSeeds = flag.Int("seeds", 0, "how many more seeds the model test tries")

var (
	modelStreams = []string{store.DefaultStream, "metering"}
	modelIndexes = map[string]rules.Stream{store.DefaultStream: {Index: []string{"order", "temp", "net.ip", "mixed", "msg"}}}
)

// A model does to a plain list what it does to a store.
type model struct {
	*fixture
	*generator
	records []*modelRecord // in order of time, then of arrival
	keyed   []modelBatch
	other   *namesake // another folder that uploads under the same name
}

type modelBatch struct {
	lines   []string
	options store.AppendOptions
}

func newModel(t *testing.T, seed uint64, options parts.Options) *model {
	return &model{fixture: newFixture(t, options), generator: &generator{Rand: rand.New(rand.NewPCG(seed, 0))}}
}

func TestModel(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for seed := range uint64(scaled(2, 1) + *extraSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed, parts.Options{Memory: 256 << 10 << (seed % 4)})
			m.writeBatch(10)
			for range scaled(150, 30) {
				m.step()
				m.compare(m.randomQuery(), 1+m.IntN(4))
			}
			m.compareAll(0)
		})
	}
}

// The default memory and many records make segments of many blocks, and answers of many pages.
func TestModelAtScale(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for seed := range uint64(1 + *extraSeeds) {
		m := newModel(t, seed, parts.Options{Streams: modelIndexes})
		records, queries := scaled(40_000, 2000), scaled(20, 3)
		for range 3 {
			m.seal()
			m.writeTo(store.DefaultStream, records/3)
		}
		m.compareAll(queries)
		m.seal()
		m.mergeAll(time.Time{})
		m.writeTo(store.DefaultStream, 100)
		m.compareAll(2 * queries)
		if _, result := m.query(store.Query{Text: []string{"beacon"}, Since: start}); !testing.Short() && result.Stats.Blocks < 8*result.Stats.Segments {
			t.Errorf("the segments have few blocks: %+v", result.Stats)
		}
		m.options.Streams = nil
		m.restart()
		m.mergeAll(m.now().Add(-time.Hour))
		m.flushAll()
		m.compareAll(queries)
	}
}

func (m *model) compareAll(queries int) {
	m.t.Helper()
	m.compare(store.Query{Forward: m.oneIn(2)}, 1)
	for range queries {
		m.compare(m.randomQuery(), 1+m.IntN(4))
	}
	m.compareDevices("")
	m.check(len(m.records))
}

func (m *model) step() {
	switch m.IntN(28) {
	case 0:
		m.seal()
	case 1, 2:
		m.mergeSome()
	case 3, 4:
		m.flushOne()
	case 5:
		m.options.Streams = oneOf(m.generator, nil, modelIndexes)
		m.restart()
	case 6:
		m.crash()
	case 7:
		m.loseCatalog()
	case 8, 9:
		if len(m.keyed) > 0 {
			batch := oneOf(m.generator, m.keyed...)
			m.send(batch.lines, batch.options, 0)
		}
	case 10, 11:
		m.compareDevices(oneOf(m.generator, "", "", modelStreams[1]))
	case 12:
		for range scaled(80, 8) { // enough for the head to join their blocks
			m.writeTo(store.DefaultStream, 1)
		}
	case 13:
		m.writeBatch(scaled(1500, 200))
	case 14, 15:
		m.namesakeActs()
	case 16:
		if m.oneIn(3) {
			m.replaceGateway()
		}
	case 17:
		m.returnToBackup()
	default:
		m.writeBatch(1 + m.IntN(60))
	}
}

func (m *model) writeBatch(count int) { m.writeTo(oneOf(m.generator, modelStreams...), count) }

// writeTo sends new records, with repeats of earlier ones among them.
func (m *model) writeTo(stream string, count int) {
	m.t.Helper()
	m.elapsed.Add(int64(oneOf(m.generator, 0, time.Millisecond, 3*time.Second, time.Hour)))
	batch := modelBatch{options: store.AppendOptions{Options: parse.Options{Device: givenDevice}, Stream: stream}}
	isPlain := count < 100 && m.oneIn(6)
	for range count {
		r := m.record(stream, m.now(), isPlain)
		m.records, batch.lines = append(m.records, r), append(batch.lines, r.Raw)
		if twin := oneOf(m.generator, r, oneOf(m.generator, m.records...)); m.oneIn(20) && !isPlain && twin.canRepeat && twin.Stream == stream {
			batch.lines = append(batch.lines, twin.Raw)
		}
	}
	if m.oneIn(3) {
		batch.options.IdempotencyKey = oneOf(m.generator, "a", "b")
		m.keyed = append(m.keyed, batch)
	}
	m.send(batch.lines, batch.options, count)
	slices.SortStableFunc(m.records, func(a, b *modelRecord) int { return cmp.Compare(a.Place.Time, b.Place.Time) })
}

func (m *model) mergeSome() {
	ids := slices.DeleteFunc(m.mergeable(oneOf(m.generator, modelStreams...)), func(segment.ID) bool { return m.oneIn(4) })
	m.must(m.Merge(m.t.Context(), ids, oneOf(m.generator, time.Time{}, oneOf(m.generator, m.records...).Time())))
}

func (m *model) flushOne() {
	local := slices.DeleteFunc(m.Segments(), func(seg *manifest.Segment) bool { return seg.FileBytes == 0 })
	if len(local) == 0 {
		return
	}
	seg := oneOf(m.generator, local...)
	m.must(m.upload(seg.ID))
	for _, r := range m.records { // ingest never reads the cold tier
		if r.Stream == seg.Stream && r.Place.Time >= seg.Oldest && r.Place.Time <= seg.Newest {
			r.canRepeat = false
		}
	}
}
