package reliability

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
)

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Ten streams make ten segments. One loses a block, one its index, and one its file.
func TestRepairFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s, sent := site{t: t, data: filepath.Join(t.TempDir(), "data")}, new(ledger)
	serve := s.serve()
	for stream, count := range []int{blockRows * 3 / 2, blockRows * 3 / 2, 10, 10, 10, 10, 10, 10, 10, 10} {
		testkit.Check(t, serve.ingest(sent, fmt.Sprint("s", stream), count))
	}
	testkit.Check(t, serve.post("compact", ""))
	serve.kill()
	paths, _ := filepath.Glob(filepath.Join(s.data, "segments", "*"))
	for _, path := range paths {
		file, err := segment.Describe(path)
		testkit.Check(t, err)
		data, err := os.ReadFile(path)
		testkit.Check(t, err)
		reader, err := segment.OpenReader(bytes.NewReader(data), file.Index)
		testkit.Check(t, err)
		switch file.Stream {
		case "s0":
			clear(data[reader.Blocks[1].Offset:][:reader.Blocks[1].Length])
		case "s1":
			clear(data[file.Index.Offset:][:file.Index.Length])
		}
		testkit.Check(t, os.WriteFile(path, data, 0o600))
		if file.Stream == "s2" {
			testkit.Check(t, os.Remove(path))
		}
	}
	const lostBlock = `2100 records of device "pump-2", from 2023-11-14T22:13:22Z to 2023-11-14T23:58:19Z`
	const lostFile = "10 records from 2023-11-15T01:43:20Z to 2023-11-15T01:43:29Z"
	lacking := func(answer string) {
		t.Helper()
		if _, missing, err := sent.audit(strings.Split(strings.TrimSpace(answer), "\n")); err != nil || missing != 2110 {
			t.Fatalf("%d records are missing: %v", missing, err)
		}
	}

	answer, notes := s.exits(3, "", "query", "--limit", "0", "-o", "raw")
	lacking(answer)
	expect(t, notes, lostBlock, lostFile)
	report, hint := s.exits(1, "", "check")
	expect(t, report+hint, lostBlock, lostFile, "its index", "check --repair")
	report, _ = s.exits(3, "", "check", "--repair")
	expect(t, report, lostBlock, lostFile, "saved 4200 of the 6300 records", "saved 6300 of the 6300 records", "no problems")
	t.Log(report)

	lacking(strings.Join(s.all(), "\n"))
	s.exits(0, "", "check", "--repair")
	accepted, err := os.ReadFile(filepath.Join(s.data, "damaged", "accepted.txt"))
	testkit.Check(t, err)
	expect(t, string(accepted), lostBlock, lostFile)
	if kept, _ := filepath.Glob(filepath.Join(s.data, "damaged", "*.seg")); len(kept) != 2 {
		t.Errorf("the evidence is %q", kept)
	}
}
