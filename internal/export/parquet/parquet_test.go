package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	peer "github.com/parquet-go/parquet-go"
)

// set gives a row a random value of the column's type, and returns it.
func set(c *Column, row int, random *rand.Rand, distinct int) peer.Value {
	n := random.IntN(distinct)
	switch c.kind {
	case Text:
		text := []byte(strings.Repeat(fmt.Sprint(n), n%4))
		c.SetText(row, text)
		return peer.ByteArrayValue(text)
	case Float:
		c.SetFloat(row, float64(n)/8)
		return peer.DoubleValue(float64(n) / 8)
	case Bool:
		c.SetBool(row, n%2 == 1)
		return peer.BooleanValue(n%2 == 1)
	}
	value := int64(random.Uint64()) >> (n % 64)
	c.SetInt(row, value)
	return peer.Int64Value(value)
}

func TestAnotherLibraryReadsWhatWasWritten(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		var file bytes.Buffer
		w := NewWriter(&file, []int{1 << 10, 64 << 10, 8 << 20}[seed%3])
		for i := range 15 {
			w.Add(fmt.Sprint("c", i), Type(i%5))
		}
		want := make([][]peer.Value, len(w.columns))
		for range seed * 4 {
			rows := 1 + random.IntN(1500)
			for i, c := range w.columns {
				density, distinct := []float64{0, 0.01, 0.5, 1}[random.IntN(4)], []int{3, 1000, 1 << 30}[i/5]
				var last peer.Value
				for row := range rows {
					switch {
					case random.Float64() >= density:
						want[i] = append(want[i], peer.Value{})
						continue
					case !last.IsNull() && random.IntN(4) == 0:
						c.Repeat(row)
					default:
						last = set(c, row, random, distinct)
					}
					want[i] = append(want[i], last)
				}
			}
			if err := w.EndRows(rows); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		reader, rows := peer.NewReader(bytes.NewReader(file.Bytes())), make([]peer.Row, 1)
		if reader.NumRows() != int64(len(want[0])) {
			t.Fatalf("seed %d: %d rows; want %d", seed, reader.NumRows(), len(want[0]))
		}
		for row := range want[0] {
			if n, err := reader.ReadRows(rows); n != 1 || err != nil && !errors.Is(err, io.EOF) {
				t.Fatalf("seed %d, row %d: %v", seed, row, err)
			}
			for i, got := range rows[0] {
				if !peer.Equal(got, want[i][row]) {
					t.Fatalf("seed %d, row %d, column %d: %v; want %v", seed, row, i, got, want[i][row])
				}
			}
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsReported(t *testing.T) {
	w := NewWriter(fullDisk{}, 1)
	w.Add("n", Int).SetInt(0, 1)
	if !errors.Is(w.EndRows(1), io.ErrShortWrite) || !errors.Is(w.Close(), io.ErrShortWrite) {
		t.Error("the failure was lost")
	}
}
