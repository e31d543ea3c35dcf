package against

import (
	"bufio"
	"errors"

	"edgelog/internal/storage/columnar"
)

const (
	// An entry of a file's records is a fingerprint, whether it is unique, the file's number and the line.
	printBytes                           = len(columnar.Fingerprint{})
	uniqueAt, fileAt, lineAt, entryBytes = printBytes, printBytes + 1, printBytes + 5, printBytes + 13

	// fanOut is how many parts a comparison that is too large for memory is cut into.
	fanOut = 32
)

// The verdicts.
const (
	isMissing byte = iota
	isStored
	isDuplicate
)

var errTooMany = errors.New("too many to count in memory")

// match gives a verdict on each of wanted's entries, in their order. One stored record answers for one of them.
func (t *Tally) match(wanted, stored *spool, depth int) (verdicts *spool, err error) {
	type count struct{ stored, used int64 }
	counts := map[columnar.Fingerprint]count{}
	err = wanted.each(entryBytes, func(entry []byte) error {
		if counts[columnar.Fingerprint(entry)] = (count{}); len(counts) > t.maxCounts {
			return errTooMany
		}
		return nil
	})
	if errors.Is(err, errTooMany) {
		return t.matchInParts(wanted, stored, depth)
	}
	err = errors.Join(err, stored.each(printBytes, func(entry []byte) error {
		if c, ok := counts[columnar.Fingerprint(entry)]; ok {
			counts[columnar.Fingerprint(entry)] = count{stored: c.stored + 1}
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	return t.judge(wanted, func(entry []byte) (byte, error) {
		switch c := counts[columnar.Fingerprint(entry)]; {
		case c.used < c.stored:
			counts[columnar.Fingerprint(entry)] = count{c.stored, c.used + 1}
			return isStored, nil
		case c.stored > 0 && entry[uniqueAt] != 0:
			return isDuplicate, nil
		}
		return isMissing, nil
	})
}

func (t *Tally) judge(wanted *spool, verdictOn func(entry []byte) (byte, error)) (*spool, error) {
	verdicts, err := newSpool(t.dir)
	if err != nil {
		return nil, err
	}
	return verdicts, wanted.each(entryBytes, func(entry []byte) error {
		verdict, err := verdictOn(entry)
		return errors.Join(err, verdicts.WriteByte(verdict))
	})
}

// matchInParts divides both sides by one byte of the fingerprint, which keeps equal records together and in order.
func (t *Tally) matchInParts(wanted, stored *spool, depth int) (_ *spool, err error) {
	var wantedParts, storedParts, verdictParts [fanOut]*spool
	defer func() {
		for i := range fanOut {
			wantedParts[i].close()
			storedParts[i].close()
			verdictParts[i].close()
		}
	}()
	divide := func(whole *spool, size int, parts *[fanOut]*spool) (err error) {
		for i := range parts {
			if parts[i], err = newSpool(t.dir); err != nil {
				return err
			}
		}
		return whole.each(size, func(entry []byte) error {
			_, err := parts[entry[depth]%fanOut].Write(entry)
			return err
		})
	}
	if err := errors.Join(divide(wanted, entryBytes, &wantedParts), divide(stored, printBytes, &storedParts)); err != nil {
		return nil, err
	}
	var verdicts [fanOut]*bufio.Reader
	for i := range fanOut {
		if verdictParts[i], err = t.match(wantedParts[i], storedParts[i], depth+1); err != nil {
			return nil, err
		}
		if verdicts[i], err = verdictParts[i].reader(); err != nil {
			return nil, err
		}
	}
	return t.judge(wanted, func(entry []byte) (byte, error) { return verdicts[entry[depth]%fanOut].ReadByte() })
}
