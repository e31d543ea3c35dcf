package ingest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/storage/commit"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/retrykeys"
)

// A RetryRule says what shows that a batch with the Key and the content of a stored one is a retry of it.
type RetryRule uint8

// The rules. A deletion forgets the batches of all but the first, so that deleted records can be sent again.
const (
	SameKey     RetryRule = iota // the sender chose the key
	SameStamps                   // every record has a time of its own; if not, the batch is always stored
	SameContent                  // the caller knows that such content does not recur
)

// A RecordID is what a sender calls a message. It is not stored with the record.
type RecordID struct {
	Name   string
	Unique bool // leave the message out if a recent one had this id, also as a unique one
}

func (b *Batch) pieceKey() retrykeys.Key {
	if b.Key == "" {
		return 0
	}
	digest := xxh3.New()
	head := pack.AppendBytes(pack.AppendBytes(nil, b.Key), b.Stream)
	for _, id := range b.IDs {
		head = pack.AppendBytes(head, id.Name)
	}
	_, _ = digest.Write(head)
	_, _ = digest.Write(b.Lines)
	for i := range b.Messages {
		m := &b.Messages[i]
		head = binary.AppendVarint(append(head[:0], byte(m.Level)), m.Time.UnixNano())
		for _, part := range [...]string{cmp.Or(m.Device, b.Device), cmp.Or(m.Type, b.Type), cmp.Or(m.Module, b.Module)} {
			head = pack.AppendBytes(head, part)
		}
		for _, label := range m.Labels {
			head = pack.AppendBytes(pack.AppendBytes(head, label.Name), label.Value)
		}
		_, _ = digest.Write(pack.AppendCount(head, len(m.Body)))
		_, _ = digest.Write(m.Body)
	}
	if b.Retry == SameKey {
		return retrykeys.NewKey(digest.Sum64(), true)
	}
	return retrykeys.RequestKey(digest.Sum64())
}

// recordKey gives zero for a message with no unique id.
func (b *Batch) recordKey(message int) retrykeys.Key {
	if !b.IDs[message].Unique {
		return 0
	}
	return retrykeys.RecordKey(xxh3.HashStringSeed(b.IDs[message].Name, xxh3.HashString(b.Stream)))
}

// writeUnique writes a batch without the messages whose unique ids are taken.
func (c *call) writeUnique(b Batch) error {
	key := b.pieceKey()
	for {
		rest := c.withoutTakenIDs(b)
		if err := c.write(&rest, key); !errors.Is(err, commit.ErrKeyTaken) {
			c.Duplicates += len(c.Conflicts)
			return err
		}
	}
}

// withoutTakenIDs empties those messages rather than remove them, so that the others keep their numbers.
func (c *call) withoutTakenIDs(b Batch) Batch {
	c.Conflicts = nil
	if len(b.IDs) == 0 {
		return b
	}
	b.Messages, b.IDs = slices.Clone(b.Messages), slices.Clone(b.IDs)
	keys := make([]retrykeys.Key, len(b.IDs))
	for i := range keys {
		keys[i] = b.recordKey(i)
	}
	inBatch, isStored := map[retrykeys.Key]bool{}, c.in.folder.Commits.HasKeys(keys)
	for i, key := range keys {
		if key != 0 && (inBatch[key] || isStored[i]) {
			b.Messages[i], b.IDs[i] = parse.Message{}, RecordID{}
			c.Conflicts = append(c.Conflicts, i+1)
		}
		inBatch[key] = true
	}
	return b
}

// chooseKeys decides what to remember of a batch that has been parsed. A refused message leaves its id free.
func (w *worker) chooseKeys(b *Batch) {
	if b.Retry == SameStamps && w.router.Unstamped > 0 {
		w.batch.Key = 0
	}
	for i := range b.IDs {
		isRefused := slices.ContainsFunc(w.router.Refused, func(r parse.Refusal) bool { return r.Line == i+1 })
		if key := b.recordKey(i); key != 0 && !isRefused {
			w.batch.RecordKeys = append(w.batch.RecordKeys, key)
		}
	}
}
