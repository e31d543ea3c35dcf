package manifest

import (
	"io"
	"slices"
	"strings"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// A cohort's directory of devices is a few runs, each a segment.Directory of some of its segments. An
// upload adds a run, and runs of like size are merged. So a small upload does not rewrite a large fleet.

const (
	pieceBytes = 64 << 10
	// maxBufferedPieces bounds how much of a run is held in memory while it is merged.
	maxBufferedPieces = 16
)

type run struct {
	Value  valueID `json:"value"`
	Pieces int     `json:"pieces"`
	Bytes  int64   `json:"bytes"`
}

func (r run) bytes(get func(pieceID) ([]byte, error)) io.Reader {
	return &pieceReader{get: get, next: pieceID{value: r.Value}, end: r.Pieces}
}

func (r run) reader(get func(pieceID) ([]byte, error)) *segment.DirectoryReader {
	return segment.NewDirectoryReader(r.bytes(get))
}

// addRun returns the runs with a directory added. Each is then more than twice the size of the next.
func (c *catalog) addRun(packer *pack.Packer, runs []run, directory segment.Directory) ([]run, error) {
	kept, merged := len(runs), int64(len(directory))
	for kept > 0 && runs[kept-1].Bytes <= 2*merged {
		kept--
		merged += runs[kept].Bytes
	}
	added := run{Value: c.newValue()}
	rest, err := directory, error(nil)
	if kept < len(runs) {
		rest, err = c.mergeRuns(packer, &added, runs[kept:], directory)
	}
	if err == nil {
		err = c.appendToRun(&added, rest)
	}
	return append(slices.Clone(runs[:kept]), added), err
}

// mergeRuns writes most of the result as it goes, and returns the rest.
func (c *catalog) mergeRuns(packer *pack.Packer, into *run, runs []run, directory segment.Directory) (rest segment.Directory, err error) {
	var readers []*segment.DirectoryReader
	for _, r := range runs {
		readers = append(readers, r.reader(c.get))
	}
	w := segment.DirectoryWriter{Packer: packer}
	err = segment.Combine(append(readers, directory.Reader()), func(d *segment.Device) error {
		if w.Add(d); w.Len() < maxBufferedPieces*pieceBytes {
			return nil
		}
		return c.appendToRun(into, w.Take())
	})
	return w.Finish(), err
}

func (c *catalog) appendToRun(r *run, data []byte) error {
	for piece := range slices.Chunk(data, pieceBytes) {
		c.put(pieceID{r.Value, r.Pieces}, piece)
		if r.Pieces, r.Bytes = r.Pieces+1, r.Bytes+int64(len(piece)); r.Pieces%maxBufferedPieces == 0 {
			if err := c.flushUnwritten(); err != nil {
				return err
			}
		}
	}
	return nil
}

// largestDirectory is the most bytes that a merge of runs can rewrite.
func (l *coldList) largestDirectory() (largest int64) {
	for _, runs := range l.directories {
		var bytes int64
		for _, r := range runs {
			bytes += r.Bytes
		}
		largest = max(largest, bytes)
	}
	return largest
}

// ColdDevices passes on the directories of the segments that are only cold, for one stream or for all.
// It returns the failures of take. The version must be one that was acquired.
func (v *Version) ColdDevices(stream string, take func(directory io.Reader, bytes int64) error) (failures []error) {
	for key, runs := range v.cold.directories {
		if !record.IsAskedFor(key[:max(0, strings.LastIndexByte(key, '/'))], stream) {
			continue
		}
		for _, r := range runs {
			if err := take(r.bytes(v.cold.catalog.get), r.Bytes); err != nil {
				failures = append(failures, err)
			}
		}
	}
	return failures
}
