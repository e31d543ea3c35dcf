package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"edgelog/store/segment"
	"edgelog/store/wal"
)

// A CheckResult counts what was verified.
type CheckResult struct {
	Segments int      `json:"segments"`
	Blocks   int      `json:"blocks"`
	Records  int64    `json:"records"`
	Problems []string `json:"problems"` // each names the devices and times lost
}

// Check verifies the logs and the catalog, and decodes every local record. With coldData it downloads
// and decodes every object too.
func (s *Store) Check(ctx context.Context, coldData bool) (CheckResult, error) {
	ctx, done := s.during(ctx)
	defer done()
	result := CheckResult{Problems: s.gaps()}
	report := func(where string) func(error) {
		return func(err error) {
			if err != nil {
				result.Problems = append(result.Problems, fmt.Sprintf("%s: %v", where, err))
			}
		}
	}
	count := func(reader *segment.Reader) {
		result.Segments, result.Blocks, result.Records = result.Segments+1, result.Blocks+len(reader.Blocks), result.Records+reader.Records
	}
	snap := s.snapshot(inStream(""))
	defer snap.release()
	report(s.path(catalogName))(s.checkCatalog())
	for _, h := range snap.heads {
		path := wal.Path(s.path(logsName), h.serial)
		report(path)(checkLog(path))
	}
	for _, stream := range snap.streams {
		result.Blocks, result.Records = result.Blocks+len(stream.blocks), result.Records+stream.records
	}
	session := s.newColdSession(0)
	for _, seg := range snap.segments {
		whole := fmt.Sprintf("%d records %s", seg.Records, segment.Span(seg.Oldest, seg.Newest))
		if seg.isLocal() {
			report(whole)(s.checkFile(ctx, seg, count, report(seg.ID.Path(s.files.dir))))
		}
		if coldData && seg.isUploaded() {
			report(whole)(checkObject(ctx, session, seg, count, report("object "+seg.Object.Name)))
		}
	}
	return result, context.Cause(ctx)
}

func (s *Store) checkCatalog() error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	fresh := catalog{saved: map[segment.ID]*stored{}}
	return s.catalog.view(fresh.load)
}

func checkLog(path string) error {
	replayed, err := wal.Replay(path, func(entry []byte) error {
		_, err := readEntry(entry)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist): // nothing has been written to it, or it has just been sealed
		return nil
	case err == nil && replayed.Damaged > 0:
		return fmt.Errorf("%d bytes are damaged; compact now saves the records that are still in memory", replayed.Damaged)
	}
	return err
}

// checkFile reports each damaged block, and returns a failure that loses the whole segment.
func (s *Store) checkFile(ctx context.Context, seg *stored, count func(*segment.Reader), report func(error)) error {
	s.files.forget(seg.ID) // so that the index is read again
	reader, err := s.files.open(seg)
	if err != nil {
		return err
	}
	defer reader.Close()
	count(reader.Reader)
	reader.Check(ctx, func(err error) {
		reader.Failed(0, err)
		report(err)
	})
	if err := segment.CheckTree(reader.file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) { // or just merged
		report(fmt.Errorf("its bbolt pages, which hold no records: %w", err))
	}
	return nil
}

func checkObject(ctx context.Context, session *coldSession, seg *stored, count func(*segment.Reader), report func(error)) error {
	reader, err := session.open(ctx, *seg.Object)
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.remote.Forget() // it is the tier's copy that matters
	numbers := make([]int, len(reader.Blocks))
	for i := range numbers {
		numbers[i] = i
	}
	if err := errors.Join(reader.readIndex(), reader.Prefetch(numbers, false)); err != nil {
		return err
	}
	if !seg.isLocal() {
		count(reader.Reader)
	}
	reader.Check(ctx, report)
	return nil
}
