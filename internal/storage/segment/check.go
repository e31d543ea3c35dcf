package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
)

// Check decodes every record and verifies every part. It reports each failure, naming what it loses.
func (r *Reader) Check(ctx context.Context, report func(error)) {
	var checker blockChecker
	for number, entry := range r.Blocks {
		if ctx.Err() != nil {
			return
		}
		if err := checker.check(r, number); err != nil {
			report(fmt.Errorf("%s: %w", entry, err))
		}
	}
	for _, p := range r.parts {
		data, err := readExtentOf(r.source, p.Extent)
		if err = cmp.Or(err, p.verify(data)); err != nil {
			report(fmt.Errorf("part %q, which holds no records: %w", p.name, err))
		}
	}
}

// Sound decodes every block, and returns a reader of those that are whole, for Merge. Any failure but
// damage stops it.
func (r *Reader) Sound(ctx context.Context) (sound *Reader, lost []Entry, err error) {
	index := Index{Info: r.Info}
	var checker blockChecker
	for number, entry := range r.Blocks {
		switch err := cmp.Or(ctx.Err(), checker.check(r, number)); {
		case err == nil:
			index.Blocks = append(index.Blocks, entry)
		case errors.Is(err, pack.ErrDamaged):
			lost = append(lost, entry)
		default:
			return nil, nil, err
		}
	}
	return NewReader(&index, r.source), lost, nil
}

type blockChecker struct {
	frame block.Frame
	text  []byte
}

func (c *blockChecker) check(r *Reader, number int) error {
	b, err := r.Block(number)
	if err != nil {
		return err
	}
	return c.decode(b)
}

// CheckBlock decodes every record of a block that is in no segment.
func CheckBlock(b *block.Block) error { return new(blockChecker).decode(b) }

func (c *blockChecker) decode(b *block.Block) error {
	c.frame.Reset(b)
	for row := range uint32(b.Rows()) {
		c.text = c.frame.AppendRaw(c.text[:0], row)
	}
	return cmp.Or(b.Verify(), c.frame.Err())
}
