package pack_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit/fuzzing"
)

// samples call for each method, at sizes on both sides of where the methods change.
func samples() [][]byte {
	random, all := rand.New(rand.NewPCG(1, 2)), [][]byte{nil, bytes.Repeat([]byte("beacon lost "), 20)}
	for _, size := range []int{47, 48, 1023, 1024, 300_000} {
		for _, symbols := range []int{1, 5, 256} {
			data := make([]byte, size)
			for i := range data {
				data[i] = byte(random.IntN(symbols))
			}
			all = append(all, data)
		}
	}
	return all
}

func FuzzRoundTrip(f *testing.F) {
	for _, raw := range samples() {
		f.Add(raw)
	}
	var packer pack.Packer
	f.Fuzz(func(t *testing.T, raw []byte) {
		for method, packed := range [][]byte{pack.AppendStored(nil, raw), packer.AppendText(nil, raw), packer.AppendSymbols(nil, raw, 0)} {
			if got, err := pack.Unpack([]byte("before"), packed); err != nil || string(got) != "before"+string(raw) {
				t.Fatalf("method %d: %d bytes came back as %d: %v", method, len(raw), len(got), err)
			}
			packed[len(raw)%len(packed)] ^= 1
			if _, err := pack.Unpack(nil, packed); !errors.Is(err, pack.ErrDamaged) {
				t.Fatalf("method %d: a flipped bit gave %v", method, err)
			}
		}
	})
}

func FuzzUnpack(f *testing.F) {
	const checksumBytes = 4
	var packer pack.Packer
	for _, raw := range samples() {
		if len(raw) > 1024 {
			continue
		}
		for mutant := range fuzzing.Mutants(packer.AppendSymbols(nil, raw, 0)[checksumBytes:], 20) {
			f.Add(mutant)
		}
	}
	f.Fuzz(func(t *testing.T, checked []byte) {
		got, err := pack.Unpack(nil, append(binary.LittleEndian.AppendUint32(nil, pack.Checksum(checked)), checked...))
		if len(got) > pack.MaxBytes || err != nil && !errors.Is(err, pack.ErrDamaged) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
	})
}
