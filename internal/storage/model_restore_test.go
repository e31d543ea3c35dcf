package storage_test

import (
	"cmp"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/scan"
	"edgelog/store"
	"edgelog/store/record"
)

// A namesake is a second writer in the model's tier. Its one deletion is of all its errors.
type namesake struct {
	*fixture
	records []*modelRecord
}

// namesakeActs has the other writer upload or delete, and then restores what it has.
func (m *model) namesakeActs() {
	if m.other == nil {
		m.other = &namesake{fixture: m.namesake()}
		m.other.options.Now = m.now
		m.other.options.ReadFilter = func(string) (store.Query, error) { return store.Query{Level: record.Error}, nil }
		m.other.restart()
	}
	other, before := m.other, m.records
	if m.oneIn(3) {
		m.must(other.Erase(m.t.Context(), "errors"))
		m.must(other.finishErasing())
		isDeleted := func(r *modelRecord) bool { return r.Level >= record.Error && slices.Contains(other.records, r) }
		before = slices.DeleteFunc(before, isDeleted)
		other.records = slices.DeleteFunc(slices.Clone(other.records), isDeleted)
	}
	stream := oneOf(m.generator, modelStreams...)
	var added []*modelRecord
	var lines []string
	isPlain := m.oneIn(12)
	for range 1 + m.IntN(60) {
		r := m.record(stream, m.now(), isPlain)
		r.canRepeat = false // ingest never reads the cold tier
		added, lines = append(added, r), append(lines, r.Raw)
	}
	other.send(lines, store.AppendOptions{Options: parse.Options{Device: givenDevice}, Stream: stream}, len(lines))
	other.seal()
	other.flushAll()
	other.records = append(other.records, added...)
	slices.SortStableFunc(other.records, func(a, b *modelRecord) int { return cmp.Compare(a.Place.Time, b.Place.Time) })
	m.records = slices.Concat(before, added)
	m.restore()
	m.learnTies()
	m.wantInOrder(before)
	m.wantInOrder(other.records)
}

// replaceGateway uploads everything, loses the folder, and takes over with a new one.
func (m *model) replaceGateway() {
	m.seal()
	m.flushAll()
	m.boot(image{})
	m.elapsed.Add(int64(time.Second))
	m.takeOver()
	for _, r := range m.records {
		r.canRepeat = false
	}
	m.keyed, m.other = nil, nil
	m.learnTies()
}

// learnTies takes from the store the order of records that have one time. Between writers, any will do.
func (m *model) learnTies() {
	answer, _ := m.query(store.Query{Forward: true, Form: scan.Raw})
	position := map[string]int{}
	for i, r := range answer {
		position[r.Raw] = i
	}
	slices.SortFunc(m.records, func(a, b *modelRecord) int {
		return cmp.Or(cmp.Compare(a.Place.Time, b.Place.Time), cmp.Compare(position[a.Raw], position[b.Raw]))
	})
	m.compare(store.Query{Forward: m.oneIn(2)}, 20)
}

// wantInOrder expects some records to be in the same order among all.
func (m *model) wantInOrder(some []*modelRecord) {
	m.t.Helper()
	for _, r := range m.records {
		if len(some) > 0 && some[0] == r {
			some = some[1:]
		}
	}
	if len(some) > 0 {
		m.t.Fatalf("a restore has moved %s", some[0].Raw)
	}
}

// returnToBackup copies the folder, goes on for a while, and uploads everything. Then the folder is lost,
// and the copy takes over.
func (m *model) returnToBackup() {
	backup := m.image()
	for range 1 + m.IntN(4) {
		m.writeBatch(1 + m.IntN(60))
		oneOf(m.generator, m.seal, m.mergeSome, m.flushOne)()
	}
	m.seal()
	m.flushAll()
	m.boot(backup)
	m.elapsed.Add(int64(time.Second))
	for _, r := range m.records {
		r.canRepeat = false
	}
	m.keyed, m.other = nil, nil
	for range m.IntN(3) {
		m.writeBatch(1 + m.IntN(60))
		oneOf(m.generator, m.seal, m.mergeSome, m.restart)()
	}
	m.takeOver()
	for _, r := range m.records {
		r.canRepeat = false
	}
	m.keyed = nil
	m.restart()
	m.learnTies()
}
