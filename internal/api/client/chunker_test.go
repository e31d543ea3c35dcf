package client

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"edgelog/internal/parse"
)

func cut(t *testing.T, source io.Reader) (chunks []string, lines int, err error) {
	c := newChunker(source, parse.Options{}, 0)
	defer c.close()
	for {
		chunk, err := c.next()
		if err != nil {
			return chunks, lines, err
		}
		if cap(c.pending) > 2*chunkBytes {
			t.Fatalf("holds %d bytes", cap(c.pending))
		}
		chunks, lines = append(chunks, string(chunk)), lines+c.options.Context.Lines(chunk)
	}
}

func TestChunksAreWholeLinesHoweverTheyArrive(t *testing.T) {
	text := strings.Repeat("a line of some length\r\n\n", 150_000) + "the last has no end"
	chunks, lines, err := cut(t, strings.NewReader(text))
	if err != io.EOF || lines != 300_000 || len(chunks) != 4 || strings.Join(chunks, "") != text {
		t.Fatalf("got %d chunks, %d lines, %v", len(chunks), lines, err)
	}
	for _, chunk := range chunks[:3] {
		if !strings.HasSuffix(chunk, "\n") {
			t.Errorf("a chunk ends with %q", chunk[len(chunk)-10:])
		}
	}
	if again, _, _ := cut(t, iotest.DataErrReader(iotest.HalfReader(strings.NewReader(text)))); !slices.Equal(again, chunks) {
		t.Error("other reads gave other chunks")
	}
}

func TestOverLongLineIsCutAndCountedOnce(t *testing.T) {
	for _, length := range []int{chunkBytes, chunkBytes + 1, 5 * chunkBytes} {
		chunks, lines, err := cut(t, strings.NewReader("before\n"+strings.Repeat("x", length)+"\nafter\n"))
		if err != io.EOF || lines != 3 || chunks[0] != "before\n" || len(chunks[1]) != chunkBytes || !strings.HasSuffix(chunks[len(chunks)-1], "\nafter\n") {
			t.Errorf("length %d: got %d chunks, %d lines, %v", length, len(chunks), lines, err)
		}
	}
}

func TestLineCutByAnErrorIsLeftOut(t *testing.T) {
	failure := errors.New("bad sector")
	chunks, _, err := cut(t, io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(failure)))
	if err != failure || !slices.Equal(chunks, []string{"whole\n"}) {
		t.Errorf("got %q, %v", chunks, err)
	}
}

func TestQuietPipeGivesItsWholeLines(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	c := newChunker(r, parse.Options{}, time.Millisecond)
	defer c.close()
	for _, step := range []struct{ written, want string }{{"one\ntw", "one\n"}, {"o\n", "two\n"}} {
		go func() { _, _ = io.WriteString(w, step.written) }()
		if chunk, err := c.next(); err != nil || string(chunk) != step.want {
			t.Fatalf("got %q, %v; want %q", chunk, err, step.want)
		}
	}
}
