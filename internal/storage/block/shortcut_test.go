package block_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/testkit"
)

func frameOf(t *testing.T, lines []string) *block.Frame {
	parsed := new(parse.Parser).Parse([]byte(strings.Join(lines, "\n")), 1, parse.Options{}, time.Unix(1_760_000_000, 0))
	b, err := block.Parse(parsed.Blocks[0].Encoded)
	testkit.Check(t, err)
	f := new(block.Frame)
	f.Reset(b)
	return f
}

func TestAnAddressOrStampKeepsItsOwnSpelling(t *testing.T) {
	values := []string{"a4:cf:12:0b:1c:ff", "A4:CF:12:0B:1C:FF", "a4-cf-12-0b-1c-ff", "a4:CF:12:0b:1c:ff", "a4:cf:12:0b:1c:ff0",
		"10.0.1.15", "10.0.1.015", "10.0.1.1500", "10.0.1.15:80", "10.0.1.", "2024-02-29T10:00:00Z", "2024-02-29 10:00:00Z", "2024-02-29T10:00:00.0Z", "2023-02-29T10:00:00Z"}
	for _, first := range values {
		for _, second := range values {
			lines := []string{`{"a":"` + first + `"}`, `{"a":"` + second + `"}`}
			if got, err := decode(frameOf(t, lines).Block()); err != nil || !slices.Equal(got, lines) {
				t.Errorf("%s came back as %s: %v", lines, got, err)
			}
		}
	}
}

func TestARunIsQuotedAnewForEachForm(t *testing.T) {
	const line = "{\"a\":\"\xff\"}"
	f := frameOf(t, slices.Repeat([]string{line}, 50))
	for row := range uint32(50) {
		if raw, fields := f.AppendRaw(nil, row), f.AppendFields(nil, row); string(raw) != line || !utf8.Valid(fields) {
			t.Fatalf("row %d is %q, with the fields %q", row, raw, fields)
		}
	}
}

// A run's value is predicted from the time of its first row, which the window may not have.
func TestASelectionStartsWithinARun(t *testing.T) {
	var lines []string
	random := rand.New(rand.NewPCG(1, 0))
	for at := int64(1_750_000_000); len(lines) < 400; at += 10 + random.Int64N(1000) {
		for later := range int64(4) {
			lines = append(lines, fmt.Sprintf(`{"ts":%d,"since":%d}`, at+later, at-7))
		}
	}
	f := frameOf(t, lines)
	for row, want := range lines {
		f.Reset(f.Block())
		f.Select([]uint32{uint32(row)})
		if string(f.AppendRaw(nil, 0)) != want {
			t.Fatalf("row %d is %s, not %s", row, f.AppendRaw(nil, 0), want)
		}
	}
}
