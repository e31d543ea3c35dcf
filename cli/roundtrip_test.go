package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// samples is a folder of real logs that is not part of the project.
const samples = "../../shared/data"

func TestRealLogsComeBackFromEveryTier(t *testing.T) {
	if _, err := os.Stat(samples); err != nil {
		t.Skip("no sample logs at", samples)
	}
	err := fs.WalkDir(os.DirFS(samples), ".", func(name string, _ fs.DirEntry, err error) error {
		kind := filepath.Ext(strings.TrimSuffix(name, ".zst"))
		if slices.Contains([]string{".jsonl", ".log", ".txt", ".out", ".csv"}, kind) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				newSite(t).roundTrip(filepath.Join(samples, name), kind == ".jsonl")
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) roundTrip(path string, isJSON bool) {
	s.run("ingest", path)
	got, want := s.all(), s.nonBlankLines(path)
	if isJSON {
		s.sameLines(s.sortedTokens(got), s.sortedTokens(want))
	} else {
		if strings.Contains(path, ".csv") {
			_, want, _ = strings.Cut(want, "\n") // the header is no record
		}
		s.sameLines(sortedLines(got), sortedLines(want))
	}
	s.run("compact")
	s.sameLines(s.all(), got)
	s.run("flush", "--cold", s.bucket(), "--older-than", "0s")
	if status := s.run("status", "-o", "json"); !strings.Contains(status, `"hot_segments":0`) {
		s.Errorf("not all is cold: %s", status)
	}
	s.sameLines(s.all(), got)
	s.run("check", "--cold-data")
}

// sortedLines leaves out blank ones. Records come back in order of time.
func sortedLines(text string) string {
	lines := slices.DeleteFunc(slices.Sorted(strings.Lines(strings.ReplaceAll(text, "\r\n", "\n"))), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(lines, "")
}

func (s *site) nonBlankLines(path string) string {
	text, err := os.ReadFile(path)
	s.must(err)
	if strings.HasSuffix(path, ".zst") {
		text, err = zstd.DecodeTo(nil, text)
		s.must(err)
	}
	var lines []byte
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		if len(bytes.Trim(line, " \t\r\n")) > 0 {
			line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			lines = append(append(lines, line...), '\n')
		}
	}
	return string(lines)
}

// sortedTokens keeps each line's keys, order, nesting and number spellings, but not its white space
// or escapes. It sorts the lines, since records come back in order of time.
func (s *site) sortedTokens(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		tokens := json.NewDecoder(strings.NewReader(line))
		tokens.UseNumber()
		var spelled []byte
		for token, err := tokens.Token(); err != io.EOF; token, err = tokens.Token() {
			if err != nil {
				s.Fatalf("%v in %.200q", err, line)
			}
			if text, ok := token.(string); ok {
				spelled = fmt.Appendf(spelled, "%q ", text)
			} else {
				spelled = fmt.Append(spelled, token, " ")
			}
		}
		lines = append(lines, string(spelled)+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
