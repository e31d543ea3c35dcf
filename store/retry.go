package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/storage/keyring"
	"edgelog/internal/storage/pack"
)

// A RetryRule says what shows that a batch with the Key and the content of a stored one is a retry of it.
type RetryRule uint8

// The rules. Erase forgets the batches of all but the first, so that deleted records can be sent again.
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

func (b *Batch) pieceKey() keyring.Key {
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
		return keyring.NewKey(digest.Sum64(), true)
	}
	return keyring.RequestKey(digest.Sum64())
}

// recordKey gives zero for a message with no unique id.
func (b *Batch) recordKey(message int) keyring.Key {
	if !b.IDs[message].Unique {
		return 0
	}
	return keyring.RecordKey(xxh3.HashStringSeed(b.IDs[message].Name, xxh3.HashString(b.Stream)))
}

// errIDTaken says that another writer stored one of a batch's unique ids while the batch was being parsed.
var errIDTaken = errors.New("a record's id was taken meanwhile")

// writeUnique writes a batch without the messages whose unique ids are taken.
func (c *writeCall) writeUnique(batch Batch) error {
	key := batch.pieceKey()
	for {
		rest := c.withoutTakenIDs(batch)
		if err := c.write(&rest, key); !errors.Is(err, errIDTaken) {
			c.Duplicates += len(c.Conflicts)
			return err
		}
	}
}

// withoutTakenIDs empties those messages rather than remove them, so that the others keep their numbers.
func (c *writeCall) withoutTakenIDs(batch Batch) Batch {
	c.Conflicts = nil
	if len(batch.IDs) == 0 {
		return batch
	}
	batch.Messages, batch.IDs = slices.Clone(batch.Messages), slices.Clone(batch.IDs)
	inBatch := map[keyring.Key]bool{}
	c.writing.Lock()
	defer c.writing.Unlock()
	for i := range batch.IDs {
		key := batch.recordKey(i)
		if key != 0 && (inBatch[key] || c.writer.keys.Has(key)) {
			batch.Messages[i], batch.IDs[i] = parse.Message{}, RecordID{}
			c.Conflicts = append(c.Conflicts, i+1)
		}
		inBatch[key] = true
	}
	return batch
}

// chooseKeys decides what to remember of a batch that has been parsed. A refused message leaves its id free.
func (w *intakeWorker) chooseKeys(batch *Batch) {
	if batch.Retry == SameStamps && w.Unstamped > 0 {
		w.key = 0
	}
	w.recordKeys = w.recordKeys[:0]
	for i := range batch.IDs {
		isRefused := slices.ContainsFunc(w.Refused, func(r parse.Refusal) bool { return r.Line == i+1 })
		if key := batch.recordKey(i); key != 0 && !isRefused {
			w.recordKeys = append(w.recordKeys, key)
		}
	}
}

// forgetRetries lets records that were deleted be sent again. A deletion must work on a full disk, so
// it does not fail with this write: the keys then stay forgotten only if a new log starts before a restart.
func (s *Store) forgetRetries(ctx context.Context) {
	s.writing.Lock()
	needed := s.writer.keys.CanForget()
	s.writer.keys.Add(keyring.Forget)
	s.writing.Unlock()
	if c := s.newWriteCall(ctx); needed && c.write(&Batch{}, keyring.Forget) == nil {
		_ = c.Sync() // status lists a failure
	}
}
