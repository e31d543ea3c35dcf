package subscription_test

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edgelog/compact/expire"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
)

func TestTailHasHistoryAndThenTheOrderOfArrival(t *testing.T) {
	g := newGateway(t, 1, 0)
	_, err := g.Append(t.Context(), strings.NewReader("n one\nn two\nn three\nother\n"), ingest.AppendOptions{})
	g.must(err)
	c := g.newClient("")
	c.options.Query.Not, c.options.Query.Limit = []string{"other", "d0"}, 2
	want := []string{"n two", "n three"}
	g.must(c.try(func(*subscription.Delivery) bool {
		if g.sent == 0 {
			want = slices.Concat(want, g.write("a", 30), g.write("b", 1), g.write("a", 30))
			want = slices.DeleteFunc(want, func(line string) bool { return strings.Contains(line, "d0") })
		}
		return len(c.lines) >= len(want)
	}))
	g.wantEqual(c.lines, want)
}

func TestTailJoinsHistoryToLiveDuringWritesAndSeals(t *testing.T) {
	const batches, size = 150, 5
	g := newGateway(t, 1, 0)
	c := g.newClient("")
	c.options.Query.Limit = batches * size
	begun, written := make(chan struct{}), make(chan []string, 1)
	go func() {
		var lines []string
		for i := range batches {
			if lines = append(lines, g.write("logs", size)...); i == 20 {
				close(begun)
			} else if i%10 == 0 && g.Seal(t.Context()) != nil {
				t.Error("cannot seal")
			}
		}
		written <- lines
	}()
	<-begun
	c.readUpTo(batches * size)
	g.wantEqual(sorted(c.lines), sorted(<-written))
	c.wantGaps()
}

func TestLateRecordsKeepTheirTurnWhereverTheirHeadGoes(t *testing.T) {
	for _, name := range []string{"", "named"} {
		g := newGateway(t, 1, 0)
		c := g.newClient(name)
		c.readOnce()
		want := g.write("a", 10)
		c.readUpTo(len(want))
		want = slices.Concat(want, g.write("b", 5000), g.write("a", 3182)) // with the first ten, exactly two chunks
		if name != "" {
			g.must(g.Folder.Commits.Sync(t.Context()))
			g.cutPowerDuring(0, func() {}, func() {})
		}
		g.seal()
		g.merge()
		g.flush()
		g.restart()
		c.readUpTo(len(want))
		c.readOnce()
		g.wantEqual(c.lines, want)
		c.wantGaps()
	}
}

func TestStalledTailHoldsUpNoWriterAndMissesNothing(t *testing.T) {
	g := newGateway(t, 1, 4<<20)
	c := g.newClient("")
	var want []string
	g.must(c.try(func(*subscription.Delivery) bool {
		for g.sent < 60_000 { // several heads are sealed before this delivery returns
			want = append(want, g.write("logs", 5000)...)
		}
		return len(c.lines) >= len(want)
	}))
	g.wantEqual(sorted(c.lines), sorted(want))
	c.wantGaps()
}

func TestDeliveriesOfLongRecordsAreBounded(t *testing.T) {
	const size, count = 200 << 10, 24
	g := newGateway(t, 1, 0)
	c := g.newClient("named")
	c.readOnce()
	var want []string
	for i := range count {
		want = append(want, strings.Repeat(string(rune('a'+i)), size))
		_, err := g.Append(t.Context(), strings.NewReader(want[i]), ingest.AppendOptions{})
		if g.must(err); i == count/2 { // the rest is read by time
			g.seal()
		}
	}
	g.seal()
	g.must(c.try(func(d *subscription.Delivery) bool {
		if len(d.Records)*size > 1<<20+size {
			t.Errorf("a delivery has %d long records", len(d.Records))
		}
		return len(c.lines) >= count
	}))
	if !slices.Equal(c.lines, want) {
		t.Errorf("got %d records, or the wrong ones", len(c.lines))
	}
}

func TestExpiredRecordsAreCountedOnce(t *testing.T) {
	g := newGateway(t, 1, 0)
	c := g.newClient("named")
	c.readOnce()
	want := g.write("a", 5)
	c.readUpTo(5)
	for _, count := range []int{0, 7, 11} {
		g.write("a", count)
		g.seal()
		if count == 0 {
			c.readOnce() // so it knows that the first head has no more
		}
	}
	removed, err := expire.DropOldest(t.Context(), g.Folder, math.MaxInt64)
	if err != nil || removed.Records != 23 {
		t.Fatalf("the subscription held on to records: %v, %v", removed, err)
	}
	g.restart()
	want = append(want, g.write("a", 2)...)
	c.readUpTo(len(want))
	c.readOnce()
	g.wantEqual(c.lines, want)
	if c.wantGaps(scan.Expired); c.gaps[0].Records != 18 || !c.gaps[0].Exact {
		t.Errorf("got %+v", c.gaps[0])
	}
}

func TestNamedSubscriptionStopsBeforeAnAbsentTier(t *testing.T) {
	g := newGateway(t, 1, 0)
	c := g.newClient("named")
	c.readOnce()
	want := g.write("a", 20)
	g.flush()
	g.must(os.Rename(g.path("cold"), g.path("unplugged")))
	if err := c.try(func(*subscription.Delivery) bool { return true }); !errors.Is(err, subscription.ErrUnreadable) {
		t.Fatalf("got %v", err)
	}
	g.must(os.Rename(g.path("unplugged"), g.path("cold")))
	g.restart()
	c.readUpTo(len(want))
	g.wantEqual(c.lines, want)
	c.wantGaps()
}

func TestDamagedOrderFileRepeatsRecordsAndSaysSo(t *testing.T) {
	g := newGateway(t, 1, 0)
	c := g.newClient("named")
	c.readOnce()
	first := g.write("a", 5)
	c.readUpTo(5)
	rest := g.write("a", 5)
	g.seal()
	g.must(os.Truncate(g.path("data/arrivals/0000000001"), 12))
	c.readUpTo(15)
	g.wantEqual(sorted(c.lines), sorted(slices.Concat(first, first, rest)))
	c.wantGaps(scan.Repeated)
}

func TestTailNoticesThatAPowerCutTookItsLastRecords(t *testing.T) {
	g := newGateway(t, 2, 0)
	c := g.newClient("")
	c.readOnce()
	lost := g.write("a", 5)
	c.readUpTo(5)
	g.cutPowerDuring(0, func() {}, func() {})
	later := g.write("a", 8)
	c.readUpTo(13)
	g.wantEqual(c.lines, slices.Concat(lost, later))
	c.wantGaps(scan.TailSkipped)
}

func TestNothingIsWrittenWhileNothingChanges(t *testing.T) {
	g := newGateway(t, 1, 0)
	named, tail := g.newClient("named"), g.newClient("")
	named.readOnce()
	g.write("a", 5)
	named.readUpTo(5)
	before := g.steps
	named.readOnce()
	tail.readOnce()
	if g.steps != before {
		t.Errorf("idle subscribers took %d steps on the disk", g.steps-before)
	}
}

func TestOrderFilesAreOnlyKeptWhileNeeded(t *testing.T) {
	g := newGateway(t, 1, 0)
	sealAndList := func(heads int) []string {
		for range heads {
			g.write("a", 1)
			g.seal()
		}
		files, _ := filepath.Glob(g.path("data/arrivals/*"))
		return files
	}
	g.wantEqual(sealAndList(1), nil)
	g.write("a", 1)
	g.newClient("named").readOnce()
	g.wantEqual(sealAndList(4), []string{g.path("data/arrivals/0000000002")})
	_, err := g.Write(t.Context(), ingest.Batch{Positions: []batch.Position{subscription.End("named")}})
	g.must(err)
	g.wantEqual(sealAndList(1), nil)
}

func TestFailedDeliveryComesAgain(t *testing.T) {
	g := newGateway(t, 1, 0)
	want := g.write("a", 3)
	c := g.newClient("named")
	c.options.FromOldest = true
	refusal := errors.New("the receiver is down")
	err := g.service.Run(t.Context(), c.options, func(*subscription.Delivery) error {
		if err := g.service.Run(t.Context(), c.options, nil); !errors.Is(err, fault.ErrBusy) {
			t.Errorf("a second run under one name gave %v", err)
		}
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Fatalf("got %v", err)
	}
	c.readUpTo(3)
	g.wantEqual(c.lines, want)
}

func TestBookmarksFromElsewhere(t *testing.T) {
	g := newGateway(t, 1, 0)
	want := g.write("a", 3)
	format1 := func(head uint32, received int64) *client {
		data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(head)<<32), uint64(received))
		from, err := subscription.ParseBookmark(base64.RawURLEncoding.EncodeToString(append(data, make([]byte, 36)...)))
		g.must(err)
		c := g.newClient("")
		c.options.From = from
		c.readOnce()
		c.wantGaps(scan.TailSkipped)
		return c
	}
	g.wantEqual(format1(1, now.Unix()).lines, want)
	g.wantEqual(format1(1, now.Unix()+1).lines, nil)
	g.wantEqual(format1(9, 0).lines, nil) // of another folder
}
