package storage_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"edgelog/internal/parse"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

var keyed = store.AppendOptions{IdempotencyKey: "key"}

func TestKeyKeepsRealRepeatsAndDropsResentOnes(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), slices.Repeat(numbered(0, 1), 3)
	f.send(lines, keyed, 3)
	for _, interruption := range []func(){f.restart, f.crash, f.seal, f.restart, f.flushAll, f.crash} {
		interruption()
		f.send(lines, keyed, 0)
	}
	f.verify(lines)
}

func TestOneKeyForDifferentBodies(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 4)
	f.send(lines[:2], keyed, 2)
	f.send(lines[2:], keyed, 2)
	f.verify(lines)
}

func TestBrokenBodyResumes(t *testing.T) {
	f, lines := newFixture(t, parts.Options{Memory: 4 << 20}), numbered(0, 40_000)
	stored := 0
	for _, share := range []int64{2, 1} {
		text := body(lines)
		broken := io.MultiReader(io.LimitReader(text, text.Size()/share-7), iotest.ErrReader(io.ErrUnexpectedEOF))
		result, err := f.Append(t.Context(), broken, keyed)
		if !errors.Is(err, io.ErrUnexpectedEOF) || result.Accepted == 0 || result.Replayed != stored {
			t.Fatalf("after %d records: %+v, %v", stored, result, err)
		}
		stored += result.Accepted
		f.crash()
		f.holds(lines[:stored])
	}
	f.send(lines, keyed, len(lines)-stored)
	f.verify(lines)
}

func TestLongLinesSpareTheirNeighbours(t *testing.T) {
	f, longest := newFixture(t, parts.Options{}), strings.Repeat("x", parse.MaxRecordBytes)
	result, err := f.Append(t.Context(), body([]string{"first", longest + "x", longest, longest + longest + longest, "last"}), keyed)
	f.must(err)
	f.must(difference(result.Refused, []parse.Refusal{{Line: 2, Reason: parse.TooLong}, {Line: 4, Reason: parse.TooLong}}))
	f.seal()
	f.verify([]string{"first", longest, "last"})
}

func TestCloseKeepsWhatWasAcknowledged(t *testing.T) {
	f := newFixture(t, parts.Options{Memory: 64 << 10})
	var writers sync.WaitGroup
	acknowledged := make(chan string)
	for writer := range 4 {
		writers.Go(func() {
			for n := writer; ; n += 4 {
				line := numbered(n, 1)
				if _, err := f.Append(t.Context(), body(line), store.AppendOptions{}); err != nil {
					if !errors.Is(err, store.ErrClosed) {
						t.Error(err)
					}
					return
				}
				acknowledged <- line[0]
			}
		})
	}
	go func() {
		writers.Wait()
		close(acknowledged)
	}()
	var lines []string
	for line := range acknowledged {
		if lines = append(lines, line); len(lines) == scaled(200, 40) {
			f.must(f.Close())
		}
	}
	f.open()
	slices.Sort(lines)
	f.verify(lines)
}

// jsonTestSuite returns each case as the value in a line, or skips the test.
func jsonTestSuite(f *fixture) (lines []string) {
	packed, err := os.ReadFile("../../../shared/data/formats/jsontestsuite.tar.gz")
	if errors.Is(err, fs.ErrNotExist) {
		f.t.Skip("JSONTestSuite is not here")
	}
	f.must(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	f.must(err)
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return lines
		}
		f.must(err)
		value, err := io.ReadAll(archive)
		if f.must(err); strings.HasSuffix(header.Name, ".json") {
			lines = append(lines, `{"v":`+strings.ReplaceAll(string(value), "\n", "\t")+"}")
		}
	}
}

func jsonTokens(text string) (tokens []json.Token) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		tokens = append(tokens, token)
	}
	return tokens
}

func TestJSONTestSuite(t *testing.T) {
	f := newFixture(t, parts.Options{})
	var kept []string
	for _, line := range jsonTestSuite(f) {
		result, err := f.Append(t.Context(), strings.NewReader(line), store.AppendOptions{})
		f.must(err)
		if tooDeep := strings.Count(line, "[") >= parse.MaxDepth; tooDeep && len(result.Refused) == 1 {
			continue
		}
		line = regexp.MustCompile(`\[[-+]?(NaN|Inf|Infinity)\]`).ReplaceAllString(line, "[null]")
		if kept = append(kept, line); result.Accepted != 1 || json.Valid([]byte(line)) != (result.Unparsed == 0) {
			t.Errorf("%q gave %+v", line, result)
		}
	}
	f.seal()
	f.check(len(kept))
	records, _ := f.query(store.Query{Forward: true, Form: scan.Raw})
	for i, got := range rawLines(records) {
		if sent := kept[i]; got != sent && (!json.Valid([]byte(sent)) || !reflect.DeepEqual(jsonTokens(got), jsonTokens(sent))) {
			t.Errorf("%q came back as %q", sent, got)
		}
	}
}

func TestBadOptionsStoreNothing(t *testing.T) {
	f := newFixture(t, parts.Options{})
	for _, options := range []store.AppendOptions{
		{Stream: "two words"},
		{Options: parse.Options{Format: "unheard-of"}},
		{Options: parse.Options{Device: strings.Repeat("x", parse.MaxDeviceBytes+1)}},
	} {
		if _, err := f.Append(t.Context(), body(numbered(0, 1)), options); !errors.Is(err, store.ErrInvalid) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
	f.verify(nil)
}
