package store

import (
	"bytes"
	"testing"

	"edgelog/internal/parse"
	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/keyring"
	"edgelog/internal/testkit/fuzzing"
)

// An entry that can be read is read the same after it is written again.
func FuzzLogEntry(f *testing.F) {
	sound := entry{keys: []keyring.Key{1, 2}, positions: []Position{stampOf(clock.Reading{Running: 5, Boot: 6})[0], {"file", []byte("12")}},
		lots: []lot{{stream: DefaultStream, parsed: []parse.Block{{Encoded: []byte("a block")}}}}}
	for mutant := range fuzzing.Mutants(sound.appendTo(nil), 200) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := readEntry(data)
		if err != nil {
			return
		}
		s := Store{writer: writer{positions: positions{}}}
		s.writer.positions.update(e.positions)
		s.loggedClock()
		again, err := readEntry(e.appendTo(nil))
		if err != nil || !bytes.Equal(again.appendTo(nil), e.appendTo(nil)) {
			t.Errorf("%+v became %+v: %v", e, again, err)
		}
	})
}
