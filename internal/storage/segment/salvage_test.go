package segment

import (
	"bytes"
	"slices"
	"testing"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/testkit/fuzzing"
)

// Whatever is overwritten in a file or an object, each record is either salvaged or counted as lost.
func FuzzSalvage(f *testing.F) {
	sound, file := sample(f)
	var object bytes.Buffer
	_, err := sound.Export(f.Context(), &object)
	must(f, err)
	for at := 0; at < len(file); at += 1024 {
		f.Add(uint32(at+at/1024%32), []byte{0xff, 1})
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		spoil := func(data []byte) *bytes.Reader {
			data = slices.Clone(data)
			copy(data[at%uint32(len(data)):], patch)
			return bytes.NewReader(data)
		}
		_, err := findIndex(spoil(file), int64(len(file)))
		onlyDamage(t, err)
		cold, err := SalvageObject(spoil(object.Bytes()), int64(object.Len()), sound.Info)
		must(t, err)
		for _, reader := range []*Reader{cold, Salvage(spoil(file), int64(len(file)), sound.Info)} {
			saved, lost, err := reader.Sound(t.Context())
			must(t, err)
			rows := 0
			for _, entry := range saved.Blocks {
				rows += entry.Rows
			}
			if int64(rows) > sound.Records || int64(rows) < sound.Records != (len(lost) > 0) {
				t.Errorf("%d of %d records are saved, and these are lost: %v", rows, sound.Records, lost)
			}
		}
	})
}

func FuzzMakeup(f *testing.F) {
	sound, _ := sample(f)
	for mutant := range fuzzing.Mutants(sound.Makeup, 100) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if b := Makeup(data).Breakdown(); len(b.Days)+len(b.Fields)+len(b.Devices) > len(data) {
			t.Errorf("%d bytes became %+v", len(data), b)
		}
	})
}

// Filters and indexes of any contents leave a search among the blocks that there are.
func FuzzFilters(f *testing.F) {
	sound, file := sample(f)
	isFilter := func(p part) bool { return p.name != summaryPart && p.name != devicesPart }
	for _, p := range sound.parts {
		if data, err := pack.Unpack(nil, file[p.Offset:][:p.Length]); isFilter(p) && err == nil {
			for mutant := range fuzzing.Mutants(data, 20) {
				f.Add(mutant)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		packed, index := pack.AppendStored(nil, data), *sound.Index
		index.parts = slices.Clone(index.parts)
		for i, p := range index.parts {
			if isFilter(p) {
				index.parts[i].Extent = Extent{int64(len(file)), int64(len(packed))}
			}
		}
		reader := NewReader(&index, bytes.NewReader(slices.Concat(file, packed)))
		reader.Identities().MayHave(7)
		const id = "9e3779b97f4a7c15"
		search := Search{In: anyColumn, Judge: pattern.NewNeedle(id, pattern.Anywhere).Judge, Text: id, Values: []uint64{7}, Texts: &TextRange{Least: "a", Most: "b"}}
		if reader.Summary().Find(search).Blocks.Has(len(index.Blocks)) {
			t.Error("a block past the last may match")
		}
	})
}
