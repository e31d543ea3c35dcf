package commit_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"edgelog/internal/storage"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/commit"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/batches"
	"edgelog/internal/vfs"
)

// A pipeline writes to real files, and the test counts or fails what is done to its logs.
type pipeline struct {
	*commit.Pipeline
	t         *testing.T
	folder    *storage.Folder
	syncs     atomic.Int64
	failWrite atomic.Bool
}

func newPipeline(t *testing.T) *pipeline {
	p := &pipeline{t: t}
	p.folder = testkit.Must(storage.Open(t.TempDir(), storage.Options{FS: vfs.FS{Intercept: p.intercept}}))
	p.Pipeline = p.folder.Commits
	t.Cleanup(func() { testkit.Check(t, p.folder.Close()) })
	return p
}

func (p *pipeline) intercept(step vfs.Step, do func() error) error {
	if strings.HasSuffix(step.Path, ".log") {
		if step.Op == vfs.OpSync {
			p.syncs.Add(1)
		} else if step.Op == vfs.OpWrite && p.failWrite.Load() {
			return syscall.EIO
		}
	}
	return do()
}

// batch has one record, made at that second.
func (p *pipeline) batch(second int) *batch.Batch {
	return batches.Of(p.t, "logs", batches.Line("pump", second, "running"))
}

func (p *pipeline) commit(b *batch.Batch) (commit.Result, error) {
	testkit.Check(p.t, b.Prepare())
	return p.Commit(p.t.Context(), b, 0)
}

func (p *pipeline) unsealed() int64 { return p.folder.Heads.Snapshot().Records() }

func TestCommitsAreVisibleAtOnceAndShareASync(t *testing.T) {
	p := newPipeline(t)
	first, second := testkit.Must(p.commit(p.batch(1))), testkit.Must(p.commit(p.batch(2)))
	if p.unsealed() != 2 || p.syncs.Load() != 0 {
		t.Fatalf("%d records are visible after %d syncs", p.unsealed(), p.syncs.Load())
	}
	testkit.Check(t, first.Pending.Sync())
	testkit.Check(t, second.Pending.Sync())
	if p.syncs.Load() != 1 {
		t.Errorf("two commits took %d syncs", p.syncs.Load())
	}
}

func TestADuplicateIsAcknowledgedOnlyOnceItsOriginalIsSynced(t *testing.T) {
	p := newPipeline(t)
	testkit.Must(p.commit(p.batch(1)))
	again := testkit.Must(p.commit(p.batch(1)))
	testkit.Check(t, again.Pending.Sync())
	if again.Duplicates != 1 || p.syncs.Load() != 1 {
		t.Errorf("got %+v after %d syncs", again, p.syncs.Load())
	}
}

func TestOfTwoBatchesWithOneRecordIDOnlyTheFirstIsStored(t *testing.T) {
	p := newPipeline(t)
	first, second := p.batch(1), p.batch(2)
	first.RecordKeys, second.RecordKeys = []retrykeys.Key{1001}, []retrykeys.Key{1002, 1001}
	testkit.Must(p.commit(first))
	if _, err := p.commit(second); !errors.Is(err, commit.ErrKeyTaken) || p.unsealed() != 1 || p.HasKeys([]retrykeys.Key{1002})[0] {
		t.Errorf("got %v, with %d records stored", err, p.unsealed())
	}
}

func TestAFailedWriteKeepsNoRecordKeyOrPosition(t *testing.T) {
	p := newPipeline(t)
	testkit.Check(t, testkit.Must(p.commit(p.batch(1))).Pending.Sync())
	b := p.batch(2)
	b.Key, b.Positions = 1001, []batch.Position{{Name: "file", Value: []byte("line 2")}}
	p.failWrite.Store(true)
	_, err := p.commit(b)
	p.failWrite.Store(false)
	if !errors.Is(err, fault.ErrUnavailable) || p.unsealed() != 1 || len(p.Positions("file")) > 0 {
		t.Fatalf("got %v, with %d records and positions %q", err, p.unsealed(), p.Positions("file"))
	}
	if result, err := p.commit(b); err != nil || result.Stored != 1 {
		t.Errorf("the second try gave %+v, %v", result, err)
	}
}
