package export

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/remedy"
	"edgelog/store/record"
)

const startAgain = "export to a new folder or prefix, which gets all that this gateway has"

// A restored describes the records that a restore brought. They keep the heads that the old gateway gave them,
// and the folder's new heads come after. So the old gateway's progress still says which of them a destination has.
type restored struct {
	ID      string `json:"id"`
	Gateway string `json:"gateway"`
	Head    uint32 `json:"head"` // the newest that was restored
	// Arrived is when the latest of them came here, in running time. A later restore can bring older heads.
	Arrived time.Duration `json:"arrived,omitempty"`
	// Records that the folder had before the restore share those heads. They are the ones stamped from OwnFrom on, unless Mixed.
	OwnFrom int64 `json:"own_from,omitempty"`
	Mixed   bool  `json:"mixed,omitempty"`
	// Outdated are the tokens of this folder's exports from before the restore. Their progress would seem to cover the restored heads.
	Outdated  []string `json:"outdated,omitempty"`
	TakenOver bool     `json:"taken_over,omitempty"`
}

// NoteRestore lets the exports of a restored gateway go on. Call it before its objects are taken over.
func (e *Exporter) NoteRestore(ctx context.Context, gateway string, home manifest.Home, takeOver bool) error {
	claim, err := e.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer claim.Release()
	found := restored{ID: rand.Text(), Gateway: gateway}
	newest, ownOldest, anyBorrowed := int64(math.MinInt64), int64(math.MaxInt64), false
	for seg := range e.folder.Manifest.Current().All() {
		if seg.Object != nil && seg.Origin != 0 && home.Has(*seg.Object) {
			found.Head, found.Arrived, newest = max(found.Head, seg.Head), max(found.Arrived, seg.Arrived), max(newest, seg.Newest)
			anyBorrowed = anyBorrowed || seg.Object.Borrowed
		} else {
			ownOldest = min(ownOldest, seg.Oldest)
		}
	}
	if ownOldest != math.MaxInt64 {
		found.OwnFrom, found.Mixed = newest+1, ownOldest <= newest
	}
	known, err := readRegister(e.folder.FS, e.folder.Dir)
	if err != nil || found.Head == 0 {
		return err
	}
	if old := known.Restored; old == nil || old.Gateway != gateway || old.Head < found.Head || old.Arrived != 0 && old.Arrived < found.Arrived {
		known.Restored, found.Outdated = &found, slices.Clone(known.Tokens)
	}
	known.Restored.TakenOver = takeOver || !anyBorrowed
	return known.save(e.folder.Dir)
}

// continueRestored takes up the progress of the gateway that was restored, or says why that could skip or double records.
func (r *run) continueRestored(p *progress) error {
	old, whose := r.register.Restored, fmt.Sprintf("%s holds an export of the gateway %q", r.To, r.to.Gateway)
	switch {
	case old == nil || old.Gateway != r.to.Gateway || slices.Contains(p.ContinuedBy, old.ID):
		return fmt.Errorf("%s from another data folder, or another copy of this one: if this gateway replaces that one, "+
			"%s; if not, give it a name of its own, or export to a new folder or prefix", whose, remedy.TakeOver)
	case old.Mixed, p.Batch != nil && p.Batch.From != 0:
		return fmt.Errorf("%s, which was restored among records of this folder's own, so some could be skipped or doubled: %s", whose, startAgain)
	case !old.TakenOver:
		return fmt.Errorf("%s, which may still be running: once it is gone for good, %s, "+
			"and this export goes on from where that one stopped", whose, remedy.TakeOver)
	}
	// Heads past the restored ones were lost with the old gateway, and this folder uses their numbers again.
	if p.Head = min(p.Head, old.Head); p.Head == old.Head {
		p.Batch = nil
	}
	covered := p.Head
	if p.Batch != nil {
		p.Batch.Head = min(p.Batch.Head, old.Head)
		covered, p.Batch.Until = p.Batch.Head, cmp.Or(p.Batch.Until, old.OwnFrom)
	}
	// A gateway between the old one and this one would have reused those numbers too. If it never exported
	// here, its records would wrongly count as exported. They show by having arrived after the last batch began.
	later := p.Began.Add(time.Second) // arrivals are kept in whole seconds
	q := scan.Query{ReceivedSince: later, Form: scan.Meta, Limit: 1}.InHeads(0, covered)
	if p.SkippedFrom = old.OwnFrom; p.SkippedFrom != 0 {
		q.Until = time.Unix(0, p.SkippedFrom)
	}
	err := r.read(q, func(*record.Record) error {
		return fmt.Errorf("%s that is older than records which it seems to cover, as after two replacements or a wrong clock: %s", whose, startAgain)
	})
	if err != nil {
		return err
	}
	// Save the corrected heads first. Once the folder has the token, it trusts the progress as it finds it.
	if err := writeJSON(r.ctx, r.outlet, r.progressName(), p); err != nil {
		return err
	}
	p.ContinuedBy = append(p.ContinuedBy, old.ID)
	return nil
}

// exportSkipped writes the folder's own records that lie in heads which the old gateway's progress covers.
func (r *run) exportSkipped() error {
	p := &r.progress
	if p.SkippedFrom == 0 {
		return nil
	}
	skipped := batch{Head: p.Head, From: p.SkippedFrom}
	p.SkippedFrom = 0
	if err := r.begin(skipped); err != nil {
		return err
	}
	return r.finishBatch()
}
