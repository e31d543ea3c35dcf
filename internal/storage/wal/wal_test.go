package wal

import (
	"errors"
	"testing"
	"testing/synctest"

	"edgelog/internal/testkit"
)

// A fakeFile's syncs each wait for their result.
type fakeFile struct {
	results  chan error
	syncs    int
	writeErr error
}

func (f *fakeFile) WriteAt(data []byte, _ int64) (int, error) { return len(data), f.writeErr }
func (f *fakeFile) Close() error                              { return nil }

func (f *fakeFile) SyncData() error {
	f.syncs++
	return <-f.results
}

var errDisk = errors.New("the disk failed")

func appendEntry(t testing.TB, l *Log, entry string) (end int64) {
	t.Helper()
	end, err := l.Append(NewFrame(nil, []byte(entry)))
	testkit.Check(t, err)
	return end
}

// startWriters appends entries, and returns once each has a goroutine waiting for its sync.
func startWriters(t *testing.T, l *Log, count int, results chan<- error) {
	for range count {
		end := appendEntry(t, l, "entry")
		go func() { results <- l.Sync(end) }()
		synctest.Wait()
	}
}

func TestOneSyncCoversAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, results := &fakeFile{results: make(chan error)}, make(chan error, 10)
		startWriters(t, newLog(file, 1, 0), 10, results)
		// The first sync began before the others wrote, so it cannot speak for them.
		for _, done := range []int{1, 10} {
			file.results <- nil
			synctest.Wait()
			if len(results) != done {
				t.Fatalf("%d writers are done, want %d", len(results), done)
			}
		}
		for range 10 {
			testkit.Check(t, <-results)
		}
	})
}

func TestFailedSyncIsNeverRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, results := &fakeFile{results: make(chan error)}, make(chan error, 3)
		l := newLog(file, 1, 0)
		startWriters(t, l, 3, results)
		file.results <- errDisk
		for i, err := range []error{<-results, <-results, <-results, l.Sync(l.End()), l.Err(), l.Close()} {
			if !errors.Is(err, errDisk) {
				t.Errorf("call %d gave %v", i, err)
			}
		}
		if _, err := l.Append(NewFrame(nil, []byte("more"))); !errors.Is(err, errDisk) || file.syncs != 1 {
			t.Errorf("appending gave %v, after %d syncs", err, file.syncs)
		}
	})
}

func TestFailedWriteSparesEarlierEntries(t *testing.T) {
	file := &fakeFile{results: make(chan error, 1)}
	l := newLog(file, 1, 0)
	end := appendEntry(t, l, "entry")
	for _, file.writeErr = range []error{errDisk, nil} {
		if _, err := l.Append(NewFrame(nil, []byte("more"))); !errors.Is(err, errDisk) {
			t.Fatalf("appending gave %v", err)
		}
	}
	file.results <- nil
	if err := l.Sync(end); err != nil || file.syncs != 1 || l.End() != end {
		t.Errorf("got %v after %d syncs, and an end of %d", err, file.syncs, l.End())
	}
}
