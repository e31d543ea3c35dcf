package scan_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/batches"
	"edgelog/store/record"
)

const (
	records = 10
	// crowd is more queries than there are cores, or than there is memory for.
	crowd = 40
)

// A site is an engine and some records. Its tests run under synctest, which fails them if they deadlock.
type site struct {
	*testing.T
	memory *memory.Accountant
	engine *scan.Engine
	part   *head.Part
}

func withSite(t *testing.T, test func(*site)) {
	var lines []string
	for n := range records {
		lines = append(lines, batches.Line("pump", n, fmt.Sprint("line ", n)))
	}
	group := batches.Of(t, "logs", lines...).Groups[0]
	entry := segment.Entry{Rows: records, Oldest: group.Parsed[0].Times[0], Newest: group.Parsed[0].Times[records-1]}
	part := &head.Part{Stream: "logs", Blocks: group.Blocks, Index: []segment.Entry{entry}, Oldest: entry.Oldest, Newest: entry.Newest}
	synctest.Test(t, func(t *testing.T) {
		accountant := memory.New(64 << 20)
		test(&site{t, accountant, scan.NewEngine(accountant, 8<<20), part})
		synctest.Wait()
		if left := accountant.Used(memory.Answer) + accountant.Used(memory.Work) + accountant.Used(memory.Download); left != 0 {
			t.Errorf("%d bytes are still held", left)
		}
	})
}

// read runs a query, calls atFirst at its first record, and checks that it gets each record once.
func (s *site) read(q scan.Query, atFirst func()) {
	ctx, end := s.engine.Admit(s.Context(), &q)
	defer end()
	var got []string
	_, err := s.engine.Select(ctx, []scan.Source{s.part.Source()}, q, func(r *record.Record) error {
		if got = append(got, r.Msg); len(got) == 1 {
			atFirst()
		}
		return nil
	})
	if err != nil || len(got) != records || got[records-1] != "line 0" {
		s.Errorf("got %q and %v", got, err)
	}
}

func TestStalledReadersHoldUpNoOtherQuery(t *testing.T) {
	withSite(t, func(s *site) {
		resume, done := make(chan struct{}), make(chan struct{})
		for range crowd {
			go func() {
				s.read(scan.Query{}, func() { <-resume })
				done <- struct{}{}
			}()
		}
		synctest.Wait()
		if !s.memory.HasWaiters(memory.Answer) {
			s.Error("the crowd is too small to use up the memory")
		}
		s.read(scan.Query{}, func() {})
		close(resume)
		for range crowd {
			<-done
		}
	})
}

func TestNestedQueriesEndWhenMemoryIsShort(t *testing.T) {
	for _, saysSo := range []bool{true, false} {
		withSite(t, func(s *site) {
			began := time.Now()
			var nest func(depth int)
			nest = func(depth int) {
				if depth < crowd {
					s.read(scan.Query{Nested: saysSo && depth > 0}, func() { nest(depth + 1) })
				}
			}
			nest(0)
			if waited := time.Since(began) > 0; waited == saysSo {
				s.Errorf("with Nested %v, waiting is %v", saysSo, waited)
			}
		})
	}
}

// An uncached source is a cold one whose blocks the cache had no room for.
type uncached struct{ *head.Part }

func (u uncached) Open(context.Context) (scan.Blocks, error) { return u, nil }
func (uncached) MayDownload(int) bool                        { return true }

func TestAColdReadHoldsNothingThatAHotQueryNeeds(t *testing.T) {
	withSite(t, func(s *site) {
		const downloads = 6 // more than an engine has cores
		cold, arrived := s.part.Source(), make(chan struct{})
		cold.Opener = uncached{s.part}
		var waiting atomic.Int32
		for range downloads {
			go func() {
				_, err := s.engine.Each(s.Context(), []scan.Source{cold}, scan.Query{}, func() scan.Visitor {
					return func(*columnar.Block, string, []uint32) error {
						waiting.Add(1)
						<-arrived // as the decoding of a column would
						return nil
					}
				})
				testkit.Check(s, err)
			}()
		}
		synctest.Wait()
		began := time.Now()
		s.read(scan.Query{}, func() {})
		if waiting.Load() != downloads || time.Since(began) > 0 {
			s.Errorf("the hot query took %v beside %d downloads", time.Since(began), waiting.Load())
		}
		close(arrived)
	})
}
