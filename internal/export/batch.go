package export

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/remedy"
	"edgelog/store/record"
)

const day = int64(24 * time.Hour)

// A slice is a range of record times, which ends before until.
type slice struct{ since, until int64 }

// writeBatch writes what is left of the batch. It visits only the days that have records.
func (r *run) writeBatch() error {
	for from, found := r.progress.Batch.Day, true; found; from += day {
		q := r.query("", from, math.MaxInt64)
		q.Form, q.Limit, found = scan.Meta, 1, false
		err := r.read(q, func(first *record.Record) error {
			from, found = time.Unix(0, first.Place.Time).Truncate(time.Duration(day)).UnixNano(), true
			return nil
		})
		if err == nil && found {
			err = r.writeDay(from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) writeDay(start int64) error {
	whole, done := slice{start, start + day}, *r.progress.Batch
	streams, err := r.weigh("", whole)
	if err != nil {
		return err
	}
	for _, stream := range slices.Sorted(maps.Keys(streams)) {
		switch {
		case start != done.Day || stream > done.Stream:
			err = r.writeSlices(stream, whole, streams[stream])
		case stream == done.Stream && done.Since < whole.until:
			err = r.split(stream, slice{done.Since, whole.until})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A histogram has the weight, which is the estimated bytes in a file, of the records in each equal step of a slice.
type histogram [256]int64

func (s slice) step() int64 { return (s.until-s.since-1)/int64(len(histogram{})) + 1 }

// weigh finds the streams that have records in a slice, and how those are spread over it.
func (r *run) weigh(stream string, s slice) (map[string]*histogram, error) {
	var mutex sync.Mutex
	streams, q, step := map[string]*histogram{}, r.query(stream, s.since, s.until), s.step()
	q.Form = scan.Meta
	return streams, r.scan(q, func(block *columnar.Block, stream string, rows []uint32) error {
		times, weight := block.Vector(columnar.Time), r.rowWeight(block)
		if block.Err() != nil {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		if streams[stream] == nil {
			streams[stream] = new(histogram)
		}
		weights := streams[stream]
		for _, row := range rows {
			weights[(times[row]-s.since)/step] += weight
		}
		return nil
	})
}

// rowWeight estimates what a row adds to a file. A file for a bucket waits on the gateway's flash and
// goes up in one request, so it must be small. JSON for a folder may be as large as the text behind a Parquet file.
func (r *run) rowWeight(block *columnar.Block) int64 {
	const ratio = 16
	bytes := max(int64(block.TextBytes())/ratio, 2*block.StoredBytes())
	if r.progress.Format == JSON && !r.outlet.IsFolder() {
		bytes = max(bytes, int64(block.TextBytes()))
	}
	return 1 + bytes/int64(block.Rows())
}

func (r *run) split(stream string, s slice) error {
	streams, err := r.weigh(stream, s)
	if err != nil || streams[stream] == nil {
		return err
	}
	return r.writeSlices(stream, s, streams[stream])
}

// writeSlices cuts a range of time into files of about equal size. Records with the same time stay in one file.
func (r *run) writeSlices(stream string, s slice, weights *histogram) (err error) {
	var total, weight int64
	for _, w := range weights {
		total += w
	}
	target := total / (total/r.fileWeight + 1)
	at := func(step int) int64 { return min(s.since+int64(step)*s.step(), s.until) }
	for step, first := 0, 0; step < len(weights) && err == nil; step++ {
		tooHeavy := weights[step] > r.fileWeight && s.step() > 1
		if weight > 0 && (tooHeavy || weights[step] > 0 && (weight >= target || weight+weights[step] > r.fileWeight)) {
			err, first, weight = r.writeFile(stream, slice{at(first), at(step)}, weight), step, 0
		}
		if weight += weights[step]; tooHeavy && err == nil {
			err, first, weight = r.split(stream, slice{at(step), at(step + 1)}), step+1, 0
		}
		if step == len(weights)-1 && weight > 0 && err == nil {
			err = r.writeFile(stream, slice{at(first), s.until}, weight)
		}
	}
	return err
}

func (r *run) writeFile(stream string, s slice, weight int64) (err error) {
	b, q := r.progress.Batch, r.query(stream, s.since, s.until)
	write, suffix := r.writeLines, "jsonl"
	if r.progress.Format == Parquet {
		write, suffix = r.writeParquet, "parquet"
		if err := r.extendSchema(q); err != nil {
			return err
		}
	}
	date := time.Unix(0, s.since).UTC()
	name := fmt.Sprintf("stream=%s/date=%s/part-%s-%s-%04d.%s", stream, date.Format(time.DateOnly), cold.EscapeName(r.to.Gateway), r.progress.Token, b.Files, suffix)
	if !r.outlet.IsFolder() {
		done, ok := r.folder.Disk.Reserve(weight)
		if !ok {
			return fmt.Errorf("%w: the disk budget has no room for a file to wait in until it is sent", fault.ErrUnavailable)
		}
		defer done()
	}
	var records int64
	size, err := r.outlet.Write(r.ctx, name, func(w io.Writer) (err error) {
		records, err = write(w, q)
		return err
	})
	if err != nil {
		return err
	}
	b.Files, b.Day, b.Stream, b.Since = b.Files+1, date.Truncate(time.Duration(day)).UnixNano(), stream, s.until
	r.progress.Empty = false
	r.result.Records, r.result.Files, r.result.Bytes = r.result.Records+records, r.result.Files+1, r.result.Bytes+size
	return r.saveProgress()
}

// writeBlocks decodes blocks side by side, and passes them to write one at a time.
func (r *run) writeBlocks(q scan.Query, write func(block *columnar.Block, rows []uint32) error) (records int64, err error) {
	var mutex sync.Mutex
	var failure error
	err = r.scan(q, func(block *columnar.Block, _ string, rows []uint32) error {
		// A block that fails may come again, so nothing is written before all of it is decoded.
		block.DecodeAll()
		if block.Err() != nil {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		if failure == nil {
			failure, records = write(block, rows), records+int64(len(rows))
		}
		if block.Err() != nil {
			failure = fmt.Errorf("a block proved damaged after some of it was written; %s: %w", remedy.Check, block.Err())
		}
		return failure
	})
	return records, cmp.Or(failure, err)
}
