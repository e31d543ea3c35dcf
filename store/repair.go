package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"edgelog/internal/storage/segment"
)

// Repair is Check, but mends what it finds. A damaged copy gives way to a sound one, or else is
// rewritten without the blocks that cannot be read. Damaged files are kept in the folder "damaged",
// and damaged objects where they are. The result lists every loss, and answers no longer do.
func (s *Store) Repair(ctx context.Context, coldData bool) (CheckResult, error) {
	ctx, done := s.during(ctx)
	defer done()
	s.healing.Lock()
	defer s.healing.Unlock()
	c := s.check(ctx, coldData)
	if ctx.Err() != nil {
		return c.CheckResult, context.Cause(ctx)
	}
	found := len(c.Problems)
	c.Problems = nil
	if s.homesLost() {
		c.mended("forgot any cold tiers that this folder had", s.forgetHomes(ctx))
	}
	if c.badHead {
		c.mended("sealed the records that could be read", s.Seal(ctx))
	}
	for _, path := range c.badLogs {
		err := s.evidence.Keep(path)
		if err == nil {
			err = s.Seal(ctx)
		}
		c.mended("sealed the records of "+path, err)
	}
	for _, seg := range s.currentSegments() {
		if c.badFiles[seg.ID] || c.badObjects[seg.ID] {
			c.mended(c.mend(seg))
		}
	}
	if ctx.Err() != nil { // nobody would be told
		return c.CheckResult, context.Cause(ctx)
	}
	var err error
	if c.Lost, err = s.evidence.Accept(s.options.Now()); err != nil {
		c.report("recording the losses", err)
	}
	if found == 0 {
		return c.CheckResult, nil
	}
	after := s.check(ctx, coldData).CheckResult
	after.Problems, after.Repaired, after.Lost = append(c.Problems, after.Problems...), c.Repaired, c.Lost
	return after, context.Cause(ctx)
}

func (c *checking) mended(what string, err error) {
	if c.report("cannot repair", err); err == nil {
		c.Repaired = append(c.Repaired, what)
	}
}

func (s *Store) forgetHomes(ctx context.Context) error {
	if err := s.evidence.Note(homesName, "the records of any cold tier are left out, since the catalog and the list of tiers were both lost"); err != nil {
		return err
	}
	if err := s.adopt(ctx, nil, true); err != nil {
		return err
	}
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	return s.saveHomes(s.catalog.homes)
}

func (c *checking) mend(seg *stored) (what string, err error) {
	path := seg.ID.Path(c.files.dir)
	switch {
	case seg.isLocal() && !c.badFiles[seg.ID]:
		return "will upload " + path + " again, in place of object " + seg.Object.Name, c.DisownObject(seg.ID)
	case seg.isLocal() && seg.isUploaded() && !c.badObjects[seg.ID]:
		// If the tier is only out of reach, its copy is worth waiting for.
		if err := c.heal(c.ctx, seg); !isLoss(err) {
			return "replaced " + path + " with its cold copy", err
		}
	case !seg.isLocal():
		path = "object " + seg.Object.Name
	}
	saved, err := c.salvage(c.ctx, seg.ID, path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Sprintf("saved %d of the %s of %s", saved, segment.Records(seg.Records), path), nil
}

// spare lists an object as one to pass over in a listing and never to delete, since it is evidence.
func spare(object *Object) Object {
	if object == nil {
		return Object{}
	}
	spared := *object
	spared.Borrowed = true
	return spared
}

// DisownObject has a local segment uploaded anew, under another name. Its old object is never read or deleted.
func (s *Store) DisownObject(id segment.ID) error {
	s.merging.Lock()
	defer s.merging.Unlock()
	return s.edit(id, func(seg *stored) (coldDevices, error) {
		if !seg.isLocal() {
			return nil, errors.New("the local copy has just been dropped; repair again")
		}
		object := spare(seg.Object)
		seg.Object = nil
		return nil, s.addDoomed(doom{Object: object})
	})
}

// salvage replaces a segment with a local one of its sound blocks. The note on the others and the
// evidence are durable before anything goes.
func (s *Store) salvage(ctx context.Context, id segment.ID, where string) (saved int64, err error) {
	s.merging.Lock()
	defer s.merging.Unlock()
	seg, err := s.find(id)
	if err != nil {
		return 0, err
	}
	if seg.isLocal() && s.MayHaveObject(seg.Segment) {
		return 0, errors.New("the cold tier may have a copy, and has to be listed first")
	}
	files, lost, err := s.rewriteSound(ctx, seg)
	if err == nil && len(lost) > 0 {
		err = s.evidence.Note(id.Path(s.files.dir), fmt.Sprintf("%s were lost with %s", strings.Join(lost, "; "), where))
	}
	if err == nil && seg.isLocal() {
		err = s.evidence.Keep(id.Path(s.files.dir))
	}
	if err == nil {
		s.catalog.mutex.Lock()
		err = s.addDoomed(doom{Segment: id, Object: spare(seg.Object)})
		s.catalog.mutex.Unlock()
	}
	if err != nil {
		return 0, s.abandon(files, err)
	}
	for _, file := range files {
		saved += file.Records
	}
	s.publish(change{added: files, removed: []segment.ID{id}})
	signal(s.changed)
	_ = s.ForgetDoomed(nil) // or else the next call does
	return saved, nil
}

func (s *Store) rewriteSound(ctx context.Context, seg *stored) (files []segment.File, lost []string, err error) {
	reader, release, err := s.openDamaged(ctx, seg)
	if isLoss(err) {
		return nil, []string{fmt.Sprintf("%s (%d devices, stream %s)", seg.describe(), seg.Devices, seg.Stream)}, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer release()
	sound, entries, err := reader.Sound(ctx)
	for _, entry := range entries {
		lost = append(lost, entry.String())
	}
	if err != nil || len(sound.Blocks) == 0 {
		return nil, lost, err
	}
	unreserve, err := s.reserveMerge(max(seg.FileBytes, seg.Bytes))
	if err != nil {
		return nil, nil, err
	}
	defer unreserve()
	files, err = s.mergeVisible(ctx, []*segment.Reader{sound}, math.MinInt64)
	return files, lost, err
}

func (s *Store) openDamaged(ctx context.Context, seg *stored) (reader *segment.Reader, release func(), err error) {
	if seg.isLocal() {
		local, err := s.files.open(seg)
		if err != nil {
			return nil, nil, err
		}
		return local.Reader, local.Close, nil
	}
	cold, err := s.openObject(ctx, *seg.Object)
	if err == nil {
		return cold.Reader, cold.Close, nil
	} else if !isLoss(err) {
		return nil, nil, err
	}
	remote, err := s.options.Cold.Open(ctx, *seg.Object)
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = remote.Close() } // only read
	if reader, err = segment.SalvageObject(remote, seg.Object.Size, seg.Info); err != nil {
		release()
	}
	return reader, release, err
}
