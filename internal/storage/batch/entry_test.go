package batch

import (
	"bytes"
	"testing"

	"edgelog/internal/parse"
	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/testkit/fuzzing"
)

// An entry that can be read is read the same after it is written again.
func FuzzLogEntry(f *testing.F) {
	sound := Entry{Keys: []retrykeys.Key{1, 2}, Positions: []Position{{"\x00clock", clock.Reading{Running: 5, Boot: 6}.Encode()}, {"file", []byte("12")}},
		Groups: []Group{{Stream: "logs", Parsed: []parse.Block{{Encoded: []byte("a block")}}}}}
	for mutant := range fuzzing.Mutants(sound.AppendTo(nil), 200) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := ReadEntry(data)
		if err != nil {
			return
		}
		for _, position := range e.Positions {
			clock.Decode(position.Value)
		}
		again, err := ReadEntry(e.AppendTo(nil))
		if err != nil || !bytes.Equal(again.AppendTo(nil), e.AppendTo(nil)) {
			t.Errorf("%+v became %+v: %v", e, again, err)
		}
	})
}
