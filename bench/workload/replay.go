package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// replayBytes sizes a replay by default, whatever the length of its lines.
const replayBytes = 300 << 20

// A recording is a real log file.
type recording struct {
	lines  [][]byte
	isJSON bool
}

// Replay sends a file of JSON lines or of text under many device ids, with its own stamps.
// It goes through the file once, and sends each passage from as many devices as it takes to reach Records.
func Replay(path string) (Workload, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Workload{}, err
	}
	var r recording
	for line := range bytes.Lines(content) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			r.lines = append(r.lines, line)
		}
	}
	if len(r.lines) == 0 {
		return Workload{}, fmt.Errorf("%s has no lines to replay", path)
	}
	w := Gateway()
	w.Name, w.About, w.Foreign = filepath.Base(path), "a real file under many device ids", true
	w.Records, w.Devices = min(w.Records, replayBytes/(len(content)/len(r.lines))), 200

	search := r.wordQuery
	var sample map[string]json.RawMessage
	if json.Unmarshal(r.lines[len(r.lines)/2], &sample) == nil && len(sample) > 0 {
		if _, taken := sample["device"]; taken {
			return Workload{}, fmt.Errorf(`%s cannot be replayed: its records already have the key "device"`, path)
		}
		r.isJSON, w.TimeKey = true, timeKey(sample)
		search = func() []Query { return r.fieldQuery(sample, w.TimeKey) }
	}
	w.batches = r.batches
	w.queries = func(w Workload) []Query { return append(search(), untypedNewest(w), absentText, countByDevice) }
	return w, nil
}

func (r recording) batches(w Workload) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		copies := (w.Records + len(r.lines) - 1) / len(r.lines)
		left, sent := w.Records, 0
		for passage := range slices.Chunk(r.lines, w.BatchSize) {
			for range copies {
				// No device may send a passage twice, which would be dropped as duplicates.
				batch := r.batch(passage[:min(left, len(passage))], untypedID(sent%max(w.Devices, copies)))
				if left, sent = left-batch.Records, sent+1; !yield(batch) || left == 0 {
					return
				}
			}
		}
	}
}

func (r recording) batch(lines [][]byte, device string) Batch {
	batch := Batch{Records: len(lines)}
	if !r.isJSON {
		batch.Sender = device
	}
	for _, line := range lines {
		if r.isJSON {
			batch.Lines, line = appendAll(batch.Lines, `{"device":"`, device, `",`), line[1:]
		}
		batch.Lines = append(append(batch.Lines, line...), '\n')
	}
	return batch
}

// timeKey finds the stamp, for a store that must be told.
func timeKey(sample map[string]json.RawMessage) string {
	for _, key := range []string{"ts", "time", "timestamp", "@timestamp", "_timestamp", "date", "reported_at"} {
		if _, ok := sample[key]; ok {
			return key
		}
	}
	return "ts"
}

// fieldQuery looks for the rarest of the sample's string values.
func (r recording) fieldQuery(sample map[string]json.RawMessage, timeKey string) (queries []Query) {
	fewest := len(r.lines) + 1
	for _, key := range slices.Sorted(maps.Keys(sample)) {
		q := Question{Field: key}
		if json.Unmarshal(sample[key], &q.Value) != nil || q.Value == "" || key == timeKey || key == "msg" {
			continue
		}
		count := 0
		for _, line := range r.lines {
			if bytes.Contains(line, sample[key]) {
				count++
			}
		}
		if count < fewest {
			fewest, queries = count, []Query{{"A value of " + key, slowRuns, func(int) Question { return q }}}
		}
	}
	return queries
}

// wordQuery looks for the rarest word that is never part of another, nor spelt in another case.
func (r recording) wordQuery() []Query {
	counts := map[string]int{}
	word := regexp.MustCompile(`[\pL\pN_]+`)
	for _, line := range r.lines {
		for _, found := range word.FindAll(line, -1) {
			counts[string(found)]++
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[a]-counts[b], cmp.Compare(a, b)) })
	all := strings.ToLower(strings.Join(words, " "))
	for _, rare := range words {
		if len(rare) >= 6 && !strings.ContainsAny(rare, "0123456789") && strings.Count(all, strings.ToLower(rare)) == 1 {
			return []Query{{"The word " + rare, slowRuns, func(int) Question { return Question{Text: rare} }}}
		}
	}
	return nil
}
