package manifest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/segment"
)

// A Rewritten is the outcome of a rewrite: files that are durable, and that name their inputs.
type Rewritten struct {
	Files []segment.File
	// Damaged says that the inputs were. Their objects then stay in the tier, as evidence.
	Damaged bool
}

// Rewrite replaces some segments with the files that write makes of them, as in a merge.
//
// While write runs, no edit can change the inputs or delete records from them. That is more than a
// convenience: after a power cut, the new files count as finished once any of their inputs is gone.
// Since such edits wait for it, write must not use the network.
func (m *Manifest) Rewrite(ctx context.Context, ids []segment.ID, write func(v *Version, inputs []*Segment) (Rewritten, error)) error {
	if m.rewriteTurn.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer m.rewriteTurn.Release(1)
	v, inputs, err := m.beginRewrite(ids)
	if err != nil {
		return err
	}
	defer m.endRewrite()
	out, err := write(v, inputs)
	if err != nil {
		return errors.Join(err, m.RemoveFiles(out.Files))
	}
	// Usually the outputs are all that a start needs in order to finish. But an input's object must be
	// deleted too, and when records are taken out there may be no output.
	needsDeletions := out.Damaged || len(v.Tombstones) > 0 || slices.ContainsFunc(inputs, func(seg *Segment) bool { return seg.Object != nil })
	err = m.apply(func(e *Edit) error {
		e.AddFiles(out.Files)
		for _, seg := range inputs {
			e.entries[seg.ID] = nil
			if needsDeletions {
				deletion := PendingDeletionOf(seg)
				deletion.Object.Borrowed = deletion.Object.Borrowed || out.Damaged && seg.Object != nil
				e.PendingDeletions = append(e.PendingDeletions, deletion)
			}
		}
		return nil
	}, true)
	if err != nil {
		return errors.Join(err, m.RemoveFiles(out.Files))
	}
	if needsDeletions {
		_ = m.FinishDeletions(nil) // or else the next call does
	}
	return nil
}

func (m *Manifest) beginRewrite(ids []segment.ID) (v *Version, inputs []*Segment, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closed {
		return nil, nil, fault.ErrClosed
	}
	v = m.Current()
	for i, id := range ids {
		seg, err := v.Find(id)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(ids[:i], id) {
			return nil, nil, fmt.Errorf("%w: segment %s is named twice", fault.ErrInvalid, id)
		}
		inputs = append(inputs, seg)
	}
	m.rewriting = ids
	return v, inputs, nil
}

func (m *Manifest) endRewrite() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.rewriting = nil
}

// AwaitRewrite returns once the Rewrite that is running, if any, has ended and given back its room on the disk.
func (m *Manifest) AwaitRewrite(ctx context.Context) error {
	if m.rewriteTurn.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	m.rewriteTurn.Release(1)
	return nil
}
