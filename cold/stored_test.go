package cold

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// An index is only ever taken from a tail that appendTrailer would make of it.
func FuzzObjectTail(f *testing.F) {
	sound := append([]byte("blocks"), appendTrailer([]byte("an index"), plainVersion)...)
	for at := range sound {
		flipped := slices.Clone(sound)
		flipped[at] ^= 0x80
		f.Add(flipped, uint16(at))
		f.Add(sound[at:], uint16(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, tailBytes uint16) {
		tail, err := readTail(bytes.NewReader(data), manifest.Object{Size: int64(len(data)), Index: int64(tailBytes)})
		if err == nil && !bytes.HasSuffix(data, appendTrailer(slices.Clone(tail.content()), tail.version())) {
			t.Errorf("took %q from %q", tail.content(), data)
		}
	})
}

// Whatever a cache file holds, it can read just the ranges that it does not call missing.
func FuzzCacheFile(f *testing.F) {
	var sound []byte
	for _, extent := range []segment.Extent{{Offset: 40, Length: 9}, {Offset: 0, Length: 20}, {Offset: 20, Length: 0}, {Offset: 45, Length: 9}} {
		sound = slices.Concat(sound, pieceHeader(extent), make([]byte, extent.Length))
	}
	for at := range sound {
		f.Add(sound[:at], uint32(at), uint8(at%7))
	}
	path := filepath.Join(f.TempDir(), "object"+cacheSuffix)
	f.Fuzz(func(t *testing.T, data []byte, offset uint32, length uint8) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		file, wanted := &cacheFile{cache: new(cache), path: path}, segment.Extent{Offset: int64(offset), Length: int64(length)}
		defer file.close()
		if size := file.open(); size > int64(len(data)) {
			t.Errorf("%d bytes became %d", len(data), size)
		}
		if missing := file.missing([]segment.Extent{wanted}); file.read(make([]byte, length), wanted.Offset) != (len(missing) == 0) {
			t.Errorf("of %v, %v is missing, and reading disagrees", wanted, missing)
		}
	})
}
