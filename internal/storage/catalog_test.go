package storage_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

const pageBytes = 4096

// ruins gives a file emptied, cut short, and with each page zeroed.
func ruins(data []byte) [][]byte {
	ruined := [][]byte{{}, data[:100], data[:2*pageBytes], data[:len(data)/2]}
	for at := 0; at < len(data); at += pageBytes {
		if zeroed := slices.Concat(data[:at], make([]byte, pageBytes), data[at+pageBytes:]); !bytes.Equal(zeroed, data) {
			ruined = append(ruined, zeroed)
		}
	}
	return ruined
}

func TestDamagedCatalog(t *testing.T) {
	f, lines, _ := tiered(t)
	for n := range 1500 { // so that the cold devices have pages of their own
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"%x"}`, start.Unix()+100, uint32(n)*2654435761))
	}
	f.writeSegments(lines[70:], 1)
	f.flushAll()
	files := f.image()
	for i, catalog := range ruins(files[catalogName]) {
		t.Logf("ruin %d", i)
		f.boot(files.with(catalogName, catalog))
		f.relist()
		f.verify(lines)
	}
}

func TestOlderCatalog(t *testing.T) {
	f, lines, catalogs := tiered(t)
	files := f.image()
	for age, catalog := range catalogs {
		t.Logf("catalog %d", age)
		f.boot(files.with(catalogName, catalog))
		f.relist()
		f.verify(lines)
	}
}

func TestUploadEndsWhileTheTierIsListed(t *testing.T) {
	f, lines, _ := tiered(t)
	f.boot(f.image().with(catalogName, nil))
	steps := f.uploadSteps(f.Segments()[0].ID)
	f.must(steps[0]())
	f.tier.onOpen = func() { // a step for each of the three objects
		f.must(steps[1]())
		steps = steps[1:]
	}
	f.relist()
	f.tier.onOpen = nil
	f.verify(lines)
}
