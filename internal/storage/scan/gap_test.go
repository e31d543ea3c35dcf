package scan

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

func TestGapsInWords(t *testing.T) {
	const span = " from 1970-01-01T00:00:00Z to 1970-01-01T00:01:00Z were not read: "
	down := fmt.Errorf("%w: no route", Errorf(Unreachable, "down"))
	source := &Source{Gateway: "north", Stream: "logs", Records: 5, Newest: int64(time.Minute)}
	blocks := &task{Source: source, entries: []segment.Entry{
		{Extent: segment.Extent{Length: 9}, Rows: 1, Newest: source.Newest, First: "a", Last: "a"},
		{Rows: 3, Newest: source.Newest, First: "b", Last: "c"},
	}}
	var l gapList
	l.addSource(source, down)
	l.addSource(&Source{Gateway: "north", Stream: "audit", Records: 2}, down)
	l.addSource(&Source{Newest: source.Newest}, errors.New("odd"))
	for _, number := range []int{0, 1, 0} {
		l.addBlock(blocks, number, pack.ErrDamaged)
	}
	var got []string
	for _, gap := range l.list() {
		got = append(got, fmt.Sprintf("%s %s/%s: %v", gap.Cause, gap.Gateway, gap.Stream, gap))
	}
	want := []string{
		"unreachable north/: up to 7 records" + span + "down: no route",
		"unreadable /: some records" + span + "odd",
		`damaged north/logs: 1 record of device "a",` + span + pack.ErrDamaged.Error(),
		`damaged north/logs: up to 3 records of devices "b" to "c",` + span + pack.ErrDamaged.Error(),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLongListsOfGapsKeepEveryCause(t *testing.T) {
	var l gapList
	var added []Gap
	for i := range 100 {
		l.addSource(&Source{Records: 1}, fmt.Errorf("failure %d", i))
		added = AddGaps(added, Gapf(Unreadable, "failure %d", i), Gapf(Unreadable, "failure 0"))
	}
	l.addSource(&Source{Records: 1}, Errorf(ColdSkipped, "skipped"))
	added = AddGaps(added, Gapf(ColdSkipped, "skipped"))
	for most, gaps := range map[int][]Gap{maxSeparateGaps: l.list(), maxGaps: added} {
		if len(gaps) != most+2 || gaps[most].Cause != Unreadable || gaps[most+1].Cause != ColdSkipped {
			t.Errorf("got %v", gaps)
		}
	}
}
