package segment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/testkit/fuzzing"
	"edgelog/internal/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onlyDamage(t *testing.T, err error) {
	t.Helper()
	if err != nil && !errors.Is(err, pack.ErrDamaged) {
		t.Errorf("the failure is not damage: %v", err)
	}
}

func anyColumn(block.Name) bool { return true }

// sample seals a small segment with every field indexed, and returns its file's bytes too.
func sample(t testing.TB) (*Reader, []byte) {
	var lines []byte
	for n := range 40 {
		lines = fmt.Appendf(lines, `{"ts":%d,"device":"pump-%d","type":"t%d","msg":"timeout in %016x","temp":%d.5}`+"\n",
			1_750_000_000+n, n%9, n%3, uint64(n+1)*0x9e3779b97f4a7c15, n)
	}
	now := time.Unix(1_760_000_000, 0)
	b, err := block.Parse(new(parse.Parser).Parse(lines, 1, parse.Options{}, now).Blocks[0].Encoded)
	must(t, err)
	dir := t.TempDir()
	builder := NewBuilder(vfs.FS{}, dir, memory.New(memory.MinBudget), 1<<20, func(string) Settings {
		return Settings{Indexing: Indexing{Fields: anyColumn, Keywords: []string{"timeout"}}}
	})
	files, err := builder.Seal(t.Context(), Unsealed{Stream: "logs", Head: 1, Blocks: []*block.Block{b}, Late: true}, now)
	must(t, err)
	data, err := os.ReadFile(files[0].ID.Path(dir))
	must(t, err)
	reader, err := OpenReader(bytes.NewReader(data), files[0].Index)
	must(t, err)
	return reader, data
}

// addSeeds adds mutants of what a pack holds. The targets pack them again, to get past the checksum.
func addSeeds(f *testing.F, packed []byte) {
	data, err := pack.Unpack(nil, packed)
	must(f, err)
	for mutant := range fuzzing.Mutants(data, 300) {
		f.Add(mutant)
	}
}

func FuzzIndex(f *testing.F) {
	sound, file := sample(f)
	addSeeds(f, sound.marshal(new(pack.Packer)))
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := ParseIndex(pack.AppendStored(nil, data))
		if errors.Is(err, pack.ErrNewerFormat) {
			return
		}
		if onlyDamage(t, err); err != nil {
			return
		}
		reader := NewReader(index, bytes.NewReader(file))
		reader.Check(t.Context(), func(err error) { onlyDamage(t, err) })
		_, err = reader.Export(t.Context(), io.Discard)
		onlyDamage(t, err)
	})
}

func FuzzSummary(f *testing.F) {
	sound, file := sample(f)
	number := slices.IndexFunc(sound.parts, func(p part) bool { return p.name == summaryPart })
	at := sound.parts[number]
	addSeeds(f, file[at.Offset:][:at.Length])
	f.Fuzz(func(t *testing.T, data []byte) {
		packed, index := pack.AppendStored(nil, data), *sound.Index
		index.parts = slices.Clone(index.parts)
		index.parts[number].Extent = Extent{int64(len(file)), int64(len(packed))}
		summary := NewReader(&index, bytes.NewReader(slices.Concat(file, packed))).Summary()
		unreadable := new(Summary).parse(data) != nil
		for _, text := range []string{"timeout", "9e3779b97f4a7c15", "3.5"} {
			places := summary.Find(Search{In: anyColumn, Judge: pattern.NewNeedle(text, pattern.Anywhere).Judge, Text: text, Numbers: &Range{3, 4}})
			if unreadable && !places.Blocks.Has(0) {
				t.Errorf("a summary that cannot be read ruled out %q", text)
			}
		}
	})
}

func FuzzDirectory(f *testing.F) {
	reader, _ := sample(f)
	sound, err := reader.Devices()
	must(f, err)
	packs := pack.NewReader(sound)
	addSeeds(f, packs.Bytes())
	var packer pack.Packer
	f.Fuzz(func(t *testing.T, data []byte) {
		joined, err := Join(&packer, sound, pack.AppendBytes(nil, pack.AppendStored(nil, data)))
		if onlyDamage(t, err); err == nil {
			must(t, Combine(Readers(joined), func(*Device) error { return nil }))
		}
	})
}
