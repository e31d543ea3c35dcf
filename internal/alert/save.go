package alert

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/store"
)

// A save is one batch: the new events, the subscription's position, and the state that belongs to both.
// So after any crash the three agree, and the records after that position simply come again.
//
// A small state is the value of a position. A large one is in a file that is published first, and that the position names.
const (
	subscriptionName = "alerts"
	statePosition    = "\x00alert state"

	inline, inFile = 'i', 'f' // the first byte of the position's value
	maxInlineBytes = 16 << 10

	// maxBatchEvents keeps a batch small. The rest wait in the saved state.
	maxBatchEvents = 200
)

// These bound the wear of the flash.
const (
	// Events wait once saves have got ahead of this rate by more than the burst, which only those of a large fleet can.
	saveBytesPerSecond = 256 << 10
	saveBurst          = 2 * time.Minute

	// With no events, a save only shortens what is read again after a crash, and keeps the running time.
	progressSaveBytesPerSecond = 1 << 10
	shortestProgressPause      = time.Minute
	longestProgressPause       = 30 * time.Minute
	progressSaveRecords        = 200_000 // or one for each byte of the state, if that is more
	// countingSavePause is for when no record arrives, and only a deadline draws nearer.
	countingSavePause = 10 * time.Minute

	failedSavePause = 5 * time.Second
)

// saves says how far the saved state is behind.
type saves struct {
	at        time.Duration // the running time of the last save, or of the last attempt
	paidUntil time.Duration // when all the saves so far would have ended, at saveBytesPerSecond
	bytes     int
	records   int  // observed since
	isStale   bool // something has changed since, other than the time
	isUrgent  bool // that change must not be lost in a crash
	failure   error
}

// nextSave gives the running time at which the state is to be saved.
func (e *Engine) nextSave() time.Duration {
	s := &e.saves
	progressPause := min(max(time.Duration(s.bytes)*time.Second/progressSaveBytesPerSecond, shortestProgressPause), longestProgressPause)
	switch {
	case s.failure != nil:
		return s.at + failedSavePause
	case s.isUrgent, len(e.state.outbox) > 0, s.records > max(progressSaveRecords, s.bytes):
		return s.paidUntil - saveBurst
	case s.isStale:
		return s.at + progressPause
	case e.state.nextDeadline() != never:
		return s.at + max(progressPause, countingSavePause)
	}
	return never
}

// save stores the state, and as many of its events as fit in a batch.
func (e *Engine) save(ctx context.Context) error {
	if err := e.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.saving.Release(1)

	e.mutex.Lock()
	count := min(len(e.state.outbox), maxBatchEvents)
	events, position, pageURL := slices.Clone(e.state.outbox[:count]), e.position, e.settings.PageURL
	encoded, err := e.state.encode(e.state.outbox[count:])
	if !e.state.isWorthKeeping(count) {
		encoded = nil
	}
	paidUntil := max(e.saves.paidUntil, e.state.running) + time.Duration(len(encoded))*time.Second/saveBytesPerSecond
	e.saves = saves{at: e.state.running, paidUntil: paidUntil, bytes: len(encoded), failure: e.saves.failure}
	e.mutex.Unlock()

	isWritten := false
	if err == nil {
		for i := range events {
			complete(ctx, e.db, &events[i], pageURL, store.SkipCold)
		}
		isWritten, err = e.write(ctx, events, position, encoded)
	}

	e.mutex.Lock()
	defer e.mutex.Unlock()
	if isWritten {
		e.state.outbox = slices.Clone(e.state.outbox[count:])
	}
	e.saves.failure = err
	return err
}

// isWorthKeeping is false if nothing is left once some events are stored.
func (st *state) isWorthKeeping(storedEvents int) bool {
	return len(st.rules) > 0 || len(st.mutes) > 0 || len(st.outbox) > storedEvents
}

// write reports whether the events are in the store, which they may be even if the sync has failed.
func (e *Engine) write(ctx context.Context, events []event.Event, position store.Position, encoded []byte) (isWritten bool, err error) {
	batch, err := event.Batch(events...)
	if err != nil {
		return false, err
	}
	saved, fileName := store.Position{Name: statePosition}, ""
	if len(encoded) > maxInlineBytes {
		fileName = rand.Text()[:12]
		saved.Value = append([]byte{inFile}, fileName...)
		if err = e.options.FS.MakeFolder(e.options.Dir); err == nil {
			err = e.options.FS.WriteFile(filepath.Join(e.options.Dir, fileName), encoded)
		}
	} else if encoded != nil {
		saved.Value = append([]byte{inline}, encoded...)
	}
	batch.Positions = []store.Position{saved}
	if position.Name != "" {
		batch.Positions = append(batch.Positions, position)
	}
	var receipt store.Receipt
	if err == nil {
		receipt, err = e.db.Write(ctx, batch)
	}
	if err != nil {
		if fileName != "" {
			err = errors.Join(err, e.options.FS.Remove(filepath.Join(e.options.Dir, fileName)))
		}
		return false, err
	}
	if err := receipt.Sync(); err != nil {
		return true, err
	}
	e.removeFilesBut(fileName)
	return true, nil
}

// removeFilesBut leaves any that it cannot remove to the next save.
func (e *Engine) removeFilesBut(current string) {
	files, _ := os.ReadDir(e.options.Dir)
	for _, file := range files {
		if file.Name() != current {
			_ = e.options.FS.Remove(filepath.Join(e.options.Dir, file.Name()))
		}
	}
}

// load reads the saved state, the first time that it is called. If that is damaged, the rules start afresh.
func (e *Engine) load() {
	if e.state != nil {
		return
	}
	e.state = newState(e.options.MaxBytes)
	if err := e.read(e.state); err != nil {
		e.state = newState(e.options.MaxBytes)
		e.lost = fmt.Sprintf("what the alert rules remembered cannot be read, so they started afresh, and alerts from before will not be resolved: %v", err)
		e.options.Log.Warn(e.lost)
	}
	st, now := e.state, e.options.Clock.Wall().UnixNano()
	if now < st.wall { // the gateway has lost the time
		st.jump(time.Duration(now - st.wall))
	}
	st.wall, st.started = now, now
	e.saves.at = st.running
	st.measure()
}

func (e *Engine) read(into *state) error {
	value := e.db.Positions(statePosition)[statePosition]
	switch {
	case len(value) == 0:
		return nil
	case value[0] == inline:
		return into.decode(value[1:])
	}
	data, err := os.ReadFile(filepath.Join(e.options.Dir, filepath.Base(string(value[1:]))))
	if err != nil {
		return err
	}
	return into.decode(data)
}
