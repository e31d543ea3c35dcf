package export

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/fault"
)

// progress is how far one gateway's export has come. It is written after each file, whose name follows
// from it. So at most one file is not counted yet, and the next run writes over that one.
type progress struct {
	Format  Format    `json:"format"`
	Filter  string    `json:"filter,omitempty"`
	Started time.Time `json:"started"` // what "7d" in the filter counts back from, in every run

	Head     uint32 `json:"head"`  // all records of this and earlier heads are exported
	Token    string `json:"token"` // of the latest batch
	Previous string `json:"previous,omitempty"`
	Batch    *batch `json:"batch,omitempty"` // if it is unfinished

	Empty bool      `json:"empty,omitempty"` // no file has been counted yet
	Began time.Time `json:"began,omitzero"`  // a time by which every record of the batches so far had arrived

	// SkippedFrom, if not 0, says that the heads up to Head also have records, stamped from then on, which are not exported yet.
	SkippedFrom int64 `json:"owed,omitempty"`
	// ContinuedBy has the ids of the restores that have continued this export.
	ContinuedBy []string `json:"heirs,omitempty"`

	// Objects is not nil if the records come straight from a bucket. It has the segment of each that is exported.
	Objects     map[string]string `json:"objects,omitzero"`
	Interrupted []interrupted     `json:"interrupted,omitempty"`
}

// A batch is the records of the heads after the last batch's, up to Head. They are sealed, so none
// can join them. They are written by day, then stream, then time.
type batch struct {
	Head   uint32 `json:"head"`
	Files  int    `json:"files"`
	Day    int64  `json:"day,omitempty"` // these three are where the next file starts
	Stream string `json:"stream,omitempty"`
	Since  int64  `json:"since,omitempty"`

	// After a restore, the old gateway's records and the folder's own share heads, and these times tell them
	// apart. A batch with From covers every head up to Head.
	From  int64 `json:"from,omitempty"`
	Until int64 `json:"until,omitempty"`
}

func (r *run) progressName() string {
	return cold.DestinationMarker + "/" + cold.EscapeName(r.to.Gateway) + ".json"
}

// readProgress refuses to go on where that could skip records or write them twice.
func (r *run) readProgress(now time.Time) error {
	r.progress = progress{Format: cmp.Or(r.Format, Parquet), Filter: r.Filter.Name, Started: now, Empty: true}
	direct := r.readsBucket()
	if direct {
		r.progress.Objects = map[string]string{}
	}
	found, exists, err := r.findProgress()
	switch {
	case err != nil:
		return err
	case !exists, r.mayReplace(&found):
		return nil
	case direct != (found.Objects != nil):
		return fmt.Errorf("%s would get the records of the gateway %q twice, from its data folder and from its bucket: "+
			"export to a new folder or prefix", r.To, r.to.Gateway)
	case r.register.Restored != nil && slices.Contains(r.register.Restored.Outdated, found.Token):
		return fmt.Errorf("the export to %s began before the latest restore of %q brought records here, so it would skip some of those: %s", r.To, r.register.Restored.Gateway, startAgain)
	case found.Format != cmp.Or(r.Format, found.Format):
		return fmt.Errorf("%w: %s holds an export as %s: keep to that, or export to a new folder or prefix", fault.ErrInvalid, r.To, found.Format)
	case found.Filter != r.progress.Filter:
		return fmt.Errorf("%w: %s holds an export with %s, and other filters would skip or double records: keep to those, "+
			"or export to a new folder or prefix", fault.ErrInvalid, r.To, describeFilter(found.Filter))
	}
	if !r.owns(&found) {
		err = r.continueRestored(&found)
	}
	r.progress = found
	return err
}

// mayReplace lets a filter be corrected, as long as it has matched nothing.
func (r *run) mayReplace(p *progress) bool {
	return p.Empty && p.Batch == nil && p.Interrupted == nil && r.owns(p) && p.Filter != r.progress.Filter
}

func (r *run) owns(p *progress) bool {
	return r.readsBucket() || slices.Contains(r.register.Tokens, p.Token)
}

// findProgress also settles the name that the export goes by: the one it started under, that of a
// restored gateway whose records would otherwise be written again, or the present one.
func (r *run) findProgress() (found progress, exists bool, err error) {
	names := []string{r.to.Gateway, r.gateway}
	if old := r.register.Restored; old != nil {
		names = []string{r.to.Gateway, old.Gateway, r.gateway}
	}
	for _, name := range slices.Compact(names) {
		r.to.Gateway, found = name, progress{}
		exists, err = readJSON(r.ctx, r.outlet, r.progressName(), &found)
		isRestored := r.register.Restored != nil && name == r.register.Restored.Gateway && !slices.Contains(found.ContinuedBy, r.register.Restored.ID)
		if err != nil || exists && (r.owns(&found) || isRestored) {
			break
		}
	}
	return found, exists, err
}

// begin starts a batch.
func (r *run) begin(b batch) error {
	p, outdated := &r.progress, r.progress.Previous
	p.Token, p.Previous, p.Batch = strings.ToLower(rand.Text()[:12]), p.Token, &b
	if now := time.Now(); now.After(p.Began) {
		p.Began = now
	}
	if err := r.register.remember(r.folder.Dir, r.to, p, outdated); err != nil {
		return err
	}
	return r.saveProgress()
}

func (r *run) saveProgress() error { return writeJSON(r.ctx, r.outlet, r.progressName(), &r.progress) }

func readJSON[T progress | schema](ctx context.Context, outlet *cold.Destination, name string, value *T) (found bool, err error) {
	data, err := outlet.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && json.Unmarshal(data, value) != nil {
		err = damaged(name)
	}
	return err == nil, err
}

func damaged(name string) error {
	return fmt.Errorf("the export's own file %s is damaged: put back a copy of it, or export to a new folder or prefix", name)
}

func writeJSON[T progress | schema](ctx context.Context, outlet *cold.Destination, name string, value *T) error {
	_, err := outlet.Write(ctx, name, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
	return err
}
