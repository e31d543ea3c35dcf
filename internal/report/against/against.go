// Package against finds the records of source files that a store lacks. It compares fingerprints in
// scratch files, so its memory does not grow with either side.
package against

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"net/url"
	"slices"
	"time"

	"edgelog/store"
)

const (
	// maxCounts is how many different records are compared in memory at once, in about 8 MiB.
	maxCounts = 100_000
	// maxDevices is how many are worth naming in the query.
	maxDevices = 32
	// maxGaps bounds what a Result lists.
	maxGaps = 1000
)

// A Result says which records are not stored.
type Result struct {
	Records    int64    `json:"records"`              // in the files
	Missing    int64    `json:"missing"`              // those refused included
	Duplicates int64    `json:"duplicates,omitempty"` // repeats of a record with a seq, which is stored once
	Dropped    int64    `json:"dropped,omitempty"`    // by a stream's drop_when
	Gaps       []Gap    `json:"gaps"`                 // the first thousand
	Unlisted   int64    `json:"missing_unlisted,omitempty"`
	Incomplete []string `json:"incomplete,omitempty"` // what could not be read of the store
}

// A Gap is a run of missing records, by the lines that they start on.
type Gap struct {
	File    string `json:"file"`
	First   int64  `json:"first_line"`
	Last    int64  `json:"last_line"`
	Records int64  `json:"records"`
	Refused string `json:"refused,omitempty"` // why it cannot be stored
}

// A Tally is one comparison. Call Read for each file, write the store's fingerprints to Stored, and Finish.
type Tally struct {
	dir            string
	maxCounts      int
	wanted, stored *spool
	files          []string
	result         Result

	devices        map[string]bool
	oldest, newest int64
	unstamped      bool
}

// New keeps its scratch files in dir.
func New(dir string) (*Tally, error) {
	wanted, err := newSpool(dir)
	return &Tally{dir: dir, maxCounts: maxCounts, wanted: wanted, result: Result{Gaps: []Gap{}}, devices: map[string]bool{}, oldest: math.MaxInt64}, err
}

// Close frees the scratch files.
func (t *Tally) Close() {
	t.wanted.close()
	t.stored.close()
}

// Read takes a file's records as a store with these rules would.
func (t *Tally) Read(name string, file io.Reader, rules store.Options, options store.AppendOptions) error {
	entry := make([]byte, entryBytes)
	binary.LittleEndian.PutUint32(entry[fileAt:], uint32(len(t.files)))
	t.files = append(t.files, name)
	read, err := rules.Expect(file, options, time.Now(), func(e store.Expected) error {
		if t.oldest, t.newest = min(t.oldest, e.Time), max(t.newest, e.Time); len(t.devices) <= maxDevices {
			t.devices[e.Device] = true
		}
		if entry[uniqueAt] = 0; e.Unique {
			entry[uniqueAt] = 1
		}
		copy(entry, e.Fingerprint[:])
		binary.LittleEndian.PutUint64(entry[lineAt:], uint64(e.Line))
		_, err := t.wanted.Write(entry)
		return err
	})
	for _, refusal := range read.Refused[:min(len(read.Refused), maxGaps-len(t.result.Gaps))] {
		t.result.Gaps = append(t.result.Gaps, Gap{name, int64(refusal.Line), int64(refusal.Line), 1, refusal.Reason})
	}
	r, refused := &t.result, int64(len(read.Refused)+read.Unlisted)
	r.Records, r.Missing, r.Dropped = r.Records+refused+int64(read.Dropped), r.Missing+refused, r.Dropped+int64(read.Dropped)
	t.unstamped = t.unstamped || read.Unstamped > 0
	return err
}

// Filter gives parameters of a query that finds all the records that could be the files', and spares
// reading the rest. It is nil if the files have none.
func (t *Tally) Filter() url.Values {
	if len(t.devices) == 0 {
		return nil
	}
	filter := url.Values{}
	if len(t.devices) <= maxDevices && !t.devices[""] {
		filter["device"] = slices.Sorted(maps.Keys(t.devices))
	}
	if !t.unstamped {
		filter.Set("since", time.Unix(0, t.oldest).UTC().Format(time.RFC3339Nano))
		filter.Set("until", time.Unix(0, t.newest+1).UTC().Format(time.RFC3339Nano))
	}
	return filter
}

// Stored returns where the store's fingerprints go, end to end. Calling it again starts afresh.
func (t *Tally) Stored() (_ io.Writer, err error) {
	t.stored.close()
	t.stored, err = newSpool(t.dir)
	return t.stored, err
}

// Finish compares the two sides. Of equal records, the last are the missing ones.
func (t *Tally) Finish() (Result, error) {
	if t.stored == nil {
		if _, err := t.Stored(); err != nil {
			return Result{}, err
		}
	}
	judged, err := t.match(t.wanted, t.stored, 0)
	defer judged.close()
	if err != nil {
		return Result{}, err
	}
	verdicts, err := judged.reader()
	r, inGap := &t.result, false
	err = errors.Join(err, t.wanted.each(entryBytes, func(entry []byte) error {
		verdict, err := verdicts.ReadByte()
		switch r.Records++; verdict {
		case isMissing:
			inGap = r.addMissing(t.files[binary.LittleEndian.Uint32(entry[fileAt:])], int64(binary.LittleEndian.Uint64(entry[lineAt:])), inGap)
		case isDuplicate:
			r.Duplicates, inGap = r.Duplicates+1, false
		default:
			inGap = false
		}
		return err
	}))
	r.Unlisted = r.Missing
	for _, gap := range r.Gaps {
		r.Unlisted -= gap.Records
	}
	return *r, err
}

// addMissing reports whether the record is now the end of the last gap.
func (r *Result) addMissing(file string, line int64, followsGap bool) bool {
	switch r.Missing++; {
	case followsGap && r.Gaps[len(r.Gaps)-1].File == file && r.Gaps[len(r.Gaps)-1].Last <= line:
		gap := &r.Gaps[len(r.Gaps)-1]
		gap.Last, gap.Records = line, gap.Records+1
	case len(r.Gaps) < maxGaps:
		r.Gaps = append(r.Gaps, Gap{File: file, First: line, Last: line, Records: 1})
	default:
		return false
	}
	return true
}
