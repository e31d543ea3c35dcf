package arrival

import (
	"bytes"
	"slices"
	"testing"

	"edgelog/store/record"
)

func sampleFile(rows int) (file []byte, places []record.Place) {
	for i := range rows {
		places = append(places, record.Place{Time: int64(i*7919%1000) * 1e15, Head: 3, Rank: uint32(i / 1000)})
	}
	for first := 0; first <= rows; first += chunkRows {
		file = appendChunk(file, places[first:min(first+chunkRows, rows)])
	}
	return file, places
}

func TestAnyRangeIsReadBackAndACutIsNoticed(t *testing.T) {
	for _, rows := range []int{0, 1, chunkRows, 2*chunkRows + 5} {
		file, places := sampleFile(rows)
		for _, first := range []int{0, rows / 2, max(0, rows-1), rows} {
			got, err := readPlaces(bytes.NewReader(file), 3, first, chunkRows+1)
			if err != nil || !slices.Equal(got, places[first:min(first+chunkRows+1, rows)]) {
				t.Errorf("from row %d of %d: got %d places, %v", first, rows, len(got), err)
			}
		}
		lastChunk := appendChunk(nil, places[rows/chunkRows*chunkRows:])
		if _, err := readPlaces(bytes.NewReader(file[:len(file)-len(lastChunk)]), 3, 0, rows+1); err == nil {
			t.Errorf("a file of %d rows passed for whole without its last chunk", rows)
		}
	}
}

func FuzzOrderFile(f *testing.F) {
	file, _ := sampleFile(20)
	f.Add(file, uint16(3))
	f.Fuzz(func(t *testing.T, file []byte, first uint16) {
		if places, _ := readPlaces(bytes.NewReader(file), 3, int(first), 10); len(places) > 10 {
			t.Errorf("got %d places", len(places))
		}
	})
}

func FuzzBookmark(f *testing.F) {
	f.Add(Bookmark{Head: 2, Through: 5, Rows: 7, Expired: 9}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, ok := DecodeBookmark(data); ok {
			if again, err := ParseBookmark(b.String()); err != nil || *again != b {
				t.Errorf("%+v came back as %+v, %v", b, again, err)
			}
		}
	})
}
