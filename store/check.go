package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
	"edgelog/internal/vfs"
)

// A CheckResult counts what was verified.
type CheckResult struct {
	Segments int      `json:"segments"`
	Blocks   int      `json:"blocks"`
	Records  int64    `json:"records"`
	Problems []string `json:"problems"` // each names the devices and times lost

	// Repair fills these, and leaves in Problems only what it could not mend.
	Repaired []string `json:"repaired,omitempty"`
	Lost     []string `json:"lost,omitempty"`
}

// A checking is one call of Check, and the damage that it found.
type checking struct {
	*Store
	CheckResult
	ctx context.Context

	badHead              bool
	badLogs              []string
	badFiles, badObjects map[segment.ID]bool
}

// Check verifies the logs and the catalog, and decodes every local record. With coldData it downloads
// and decodes every object too.
func (s *Store) Check(ctx context.Context, coldData bool) (CheckResult, error) {
	ctx, done := s.during(ctx)
	defer done()
	return s.check(ctx, coldData).CheckResult, context.Cause(ctx)
}

func (s *Store) check(ctx context.Context, coldData bool) *checking {
	c := &checking{Store: s, ctx: ctx, CheckResult: CheckResult{Problems: scan.Explain(s.gaps())}, badFiles: map[segment.ID]bool{}, badObjects: map[segment.ID]bool{}}
	snap := s.snapshot(inStream(""))
	defer snap.release()
	if err := s.checkCatalog(); err != nil {
		c.report(s.path(catalogName), fmt.Errorf("%w; restart edgelog to rebuild it", err))
	}
	for _, h := range snap.heads {
		if path := wal.Path(s.path(logsName), h.serial); c.report(path, checkLog(path)) {
			c.badLogs = append(c.badLogs, path)
		}
	}
	for _, stream := range snap.streams {
		c.Blocks, c.Records = c.Blocks+len(stream.blocks), c.Records+stream.records
		for i := 0; i < len(stream.blocks) && ctx.Err() == nil; i++ {
			if err := segment.CheckBlock(stream.blocks[i]); err != nil {
				entry := &stream.entries[i]
				c.report(fmt.Sprintf("%s not yet sealed, %s", segment.Records(entry.Rows), segment.Span(entry.Oldest, entry.Newest)), err)
				c.badHead = true
			}
		}
	}
	for _, seg := range snap.segments {
		if seg.isLocal() && ctx.Err() == nil && c.checkFile(seg) {
			c.badFiles[seg.ID] = true
		}
		if before := len(c.Problems); coldData && seg.isUploaded() && ctx.Err() == nil && c.checkObject(seg) {
			if _, err := s.find(seg.ID); err != nil {
				c.Problems = c.Problems[:before] // it has expired or been erased meanwhile
			} else {
				c.badObjects[seg.ID] = true
			}
		}
	}
	return c
}

// report lists a failure, if there is one, and says whether it is damage.
func (c *checking) report(where string, err error) (damaged bool) {
	if err != nil {
		c.Problems = append(c.Problems, fmt.Sprintf("%s: %v", where, err))
	}
	return isLoss(err)
}

// isLoss tells bytes that are wrong or gone from those that are out of reach for now.
func isLoss(err error) bool {
	return !errors.Is(err, ErrUnreachable) && (errors.Is(err, pack.ErrDamaged) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF))
}

func (c *checking) count(reader *segment.Reader) {
	r := &c.CheckResult
	r.Segments, r.Blocks, r.Records = r.Segments+1, r.Blocks+len(reader.Blocks), r.Records+reader.Records
}

func (s *Store) checkCatalog() error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	return s.catalog.view(func(tx *bolt.Tx) error {
		if err := vfs.CheckBolt(tx.DB()); err != nil {
			return err
		}
		return newCatalog(catalogFile{}).load(tx)
	})
}

func checkLog(path string) error {
	replayed, err := wal.Replay(path, func(logged wal.Entry) error {
		_, err := readEntry(logged.Data)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist): // nothing has been written to it, or it has just been sealed
		return nil
	case err == nil && replayed.Damaged > 0:
		return pack.Damaged(fmt.Sprintf("%d bytes; 'edgelog check --repair' saves the records that are still in memory", replayed.Damaged))
	}
	return err
}

func (c *checking) checkFile(seg *stored) (damaged bool) {
	c.files.forget(seg.ID) // so that the index is read again
	reader, err := c.files.open(seg)
	if err != nil {
		return c.report(seg.describe(), err)
	}
	defer reader.Close()
	c.count(reader.Reader)
	path, before := seg.ID.Path(c.files.dir), len(c.Problems)
	reader.Check(c.ctx, func(err error) {
		reader.Failed(0, err)
		damaged = c.report(path, err) || damaged
	})
	if reader.Salvaged() {
		return c.report(path, pack.Damaged("its index, which holds no records"))
	}
	if err := segment.CheckTree(reader.file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) { // or just merged
		damaged = c.report(path, fmt.Errorf("its bbolt pages, which hold no records: %w", err)) || damaged
	}
	if len(c.Problems) == before && c.ctx.Err() == nil {
		c.files.clear(seg.ID)
	}
	return damaged
}

func (c *checking) checkObject(seg *stored) (damaged bool) {
	reader, err := c.openObject(c.ctx, *seg.Object)
	if err != nil {
		return c.report(seg.describe(), err)
	}
	defer reader.Close()
	reader.remote.Forget() // it is the tier's copy that matters
	if err := errors.Join(reader.readIndex(), reader.fetchAll()); err != nil {
		return c.report(seg.describe(), err)
	}
	if !seg.isLocal() {
		c.count(reader.Reader)
	}
	reader.Check(c.ctx, func(err error) { damaged = c.report("object "+seg.Object.Name, err) || damaged })
	return damaged
}
