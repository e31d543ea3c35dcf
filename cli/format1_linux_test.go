package cli_test

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"edgelog/store"
)

// testdata/format1 was written by release 0.1.0, and must never change: every later release has to
// open it. Its folder has cold, hot and unsealed records of each format in two streams, an idempotency
// key, a followed file's position, and a deletion that has not reached the tier. Beside it are the answers.
const (
	format1     = "testdata/format1"
	format1Tier = "file:///proc/self/cwd/bucket"
)

func newFormat1Site(t *testing.T) *site { return newFrozenSite(t, format1) }

func newFrozenSite(t *testing.T, folder string) *site {
	s := newSite(t)
	s.dir, s.env = filepath.Dir(s.data), []string{"TZ=UTC", "EDGELOG_GATEWAY=plant-7"}
	s.must(os.CopyFS(s.dir, os.DirFS(folder)))
	return s
}

func (s *site) frozenAnswer(name string) string {
	file, err := os.Open(filepath.Join(s.dir, name+".gz"))
	s.must(err)
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	s.must(err)
	answer, err := io.ReadAll(unpacked)
	s.must(err)
	return string(answer)
}

// without takes from lines of JSON a key that 0.1.0 did not print.
func without(key, lines string) string {
	return regexp.MustCompile(`,"`+key+`":"[^"]+"`).ReplaceAllString(lines, "")
}

func TestFormat1FolderOpensWhole(t *testing.T) {
	t.Parallel()
	s := newFormat1Site(t)
	records := s.frozenAnswer("records.jsonl")
	for _, step := range [][]string{{"check", "--cold-data"}, {"delete", "--finish"}, {"compact"}, {"flush", "--older-than", "0s"}} {
		s.run(step...)
		s.sameLines(s.all(), s.frozenAnswer("records.raw"))
		s.sameLines(without("stream", s.run("query", "-o", "json", "--forward", "--limit", "0")), records)
		s.sameLines(without("received", s.run("devices", "-o", "json")), s.frozenAnswer("devices.jsonl"))
	}
}

// Searches go by the stored summaries and filters, whose hashes are part of the format.
func TestFormat1IndexesFindTheirRecords(t *testing.T) {
	t.Parallel()
	s := newFormat1Site(t)
	s.findsEachKindOfValue(s.frozenAnswer("records.raw"), `"order_id":"`, `"joined `, `"fault pc=`, `"ip":"`, `"payload":"`)
}

// findsEachKindOfValue searches for an early and a late value that follows each of some texts.
func (s *site) findsEachKindOfValue(records string, befores ...string) {
	for _, before := range befores {
		for _, at := range []int{strings.Index(records, before), strings.Index(records[len(records)*9/10:], before) + len(records)*9/10} {
			value, _, _ := strings.Cut(records[at+len(before):], `"`)
			filter := []string{"--", value}
			if strings.Contains(before, "order_id") {
				filter = []string{"--field", "order_id=" + value}
			}
			if got, want := strings.Count(s.all(filter...), "\n"), strings.Count(records, value); got != want || want == 0 {
				s.Errorf("%q finds %d records, want %d", filter, got, want)
			}
		}
	}
}

func TestFormat1LogRemembersKeysAndPositions(t *testing.T) {
	t.Parallel()
	s := newFormat1Site(t)
	s.ingest("same line\nsame line\n", "--idempotency-key", "k1").exits(0)
	s.sameLines(s.all("same line"), "same line\nsame line\n")
	db, err := store.Open(s.data, store.Options{})
	s.must(err)
	if positions := db.Positions("file/"); len(positions) != 1 {
		t.Errorf("got the positions %q", positions)
	}
	s.must(db.Close())
}

func TestFormat1ObjectsRestore(t *testing.T) {
	t.Parallel()
	s := newFormat1Site(t)
	s.must(os.RemoveAll(s.data))
	s.run("restore", "--cold", format1Tier)
	s.sameLines(s.all(), s.frozenAnswer("uploaded.raw"))
}

// The folder "large" adds what a small one lacks: an object of enough blocks to have filters of text,
// the notice of a deletion in its tier, and a log with integers of one width.
func TestFormat1LargeFolder(t *testing.T) {
	t.Parallel()
	s := newFrozenSite(t, format1+"/large")
	sum, err := os.ReadFile(filepath.Join(s.dir, "records.sha256"))
	s.must(err)
	records := s.all()
	s.sameLines(fmt.Sprintf("%x\n", sha256.Sum256([]byte(records))), string(sum))
	var uploaded strings.Builder
	for line := range strings.Lines(records) {
		if _, step, isRare := strings.Cut(line, "jammed"); isRare {
			s.sameLines(s.all(strings.TrimRight(step, "\"}\n")), line)
		}
		if strings.Contains(line, "pump") {
			uploaded.WriteString(line)
		}
	}
	s.must(os.RemoveAll(s.data))
	s.run("restore", "--cold", format1Tier)
	s.sameLines(s.all(), uploaded.String())
}
