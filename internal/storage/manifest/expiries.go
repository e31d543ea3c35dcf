package manifest

import (
	"slices"

	"edgelog/store/record"
)

// maxExpiries bounds the list, which is saved with every change of the catalog.
const maxExpiries = 48

// An Expiry is a segment of the folder's own records that expired, or that was dropped to make room.
type Expiry struct {
	Stream  string `json:"stream,omitempty"` // empty if it stands for several segments
	Head    uint32 `json:"head"`             // the newest that gave it records
	Records int64  `json:"records"`
	Merged  bool   `json:"merged,omitempty"` // it may have had records of earlier heads too
}

// Expiries tell a subscriber what went before it could read it. They are in the order in which they
// happened, and the first sums up all that are too old to list.
type Expiries []Expiry

func (list Expiries) with(more []Expiry) Expiries {
	list = slices.Concat(list, more)
	for len(list) > maxExpiries {
		list[1] = Expiry{Head: max(list[0].Head, list[1].Head), Records: list[0].Records + list[1].Records, Merged: true}
		list = list[1:]
	}
	return list
}

// Total counts all their records. It only grows, unless the catalog is lost.
func (list Expiries) Total() (records int64) {
	for _, e := range list {
		records += e.Records
	}
	return records
}

// Since counts the records of a stream, or of all, that went after Total was total and that arrived in
// firstHead or later. Unless the count is exact, it is the most that there can be.
func (list Expiries) Since(total int64, stream string, firstHead uint32) (records int64, exact bool) {
	if total > list.Total() {
		total = 0
	}
	exact = true
	for _, e := range list {
		unseen := e.Records - min(total, e.Records)
		total -= e.Records - unseen
		if unseen > 0 && e.Head >= firstHead && (e.Stream == "" || record.IsAskedFor(e.Stream, stream)) {
			records, exact = records+unseen, exact && !e.Merged
		}
	}
	return records, exact
}
