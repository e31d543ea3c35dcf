package subscription_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/storage/subscription"
)

func TestStoppingAtAnyRecordMissesNoneAndKeepsTheBacklogExact(t *testing.T) {
	errStop := errors.New("that will do")
	for seed := range uint64(4) {
		g := newGateway(t, seed, 0)
		c := g.newClient("named")
		c.options.ManualCommit, c.options.ReportCaughtUp, c.options.Query.Not = true, true, []string{"d0"}
		c.readOnce()
		var got, want []string
		for round := 0; round < 25 || len(got) < len(want); round++ {
			if round < 25 {
				written := slices.Concat(g.write("a", g.random.IntN(30)), g.write("b", g.random.IntN(30)))
				want = append(want, slices.DeleteFunc(written, func(line string) bool { return strings.Contains(line, "d0") })...)
				if g.random.IntN(3) == 0 {
					g.seal()
				}
			}
			backlog, err := g.service.Backlog(t.Context(), c.options)
			if err != nil || backlog != (subscription.Backlog{Records: int64(len(want) - len(got))}) {
				t.Fatalf("seed %d, round %d: the backlog is %+v, %v; want %d", seed, round, backlog, err, len(want)-len(got))
			}
			err = g.service.Run(t.Context(), c.options, func(d *subscription.Delivery) error {
				if len(d.Records) == 0 && !d.CaughtUp {
					return nil
				} else if len(d.Records) == 0 {
					return errStop
				}
				last := g.random.IntN(min(len(d.Records), 30))
				for _, r := range d.Records[:last+1] {
					got = append(got, r.Raw)
				}
				g.must(g.Folder.Commits.Sync(t.Context(), d.BookmarkAfter(last).Position("named")))
				return errStop
			})
			if !errors.Is(err, errStop) {
				t.Fatal(err)
			}
		}
		g.wantEqual(sorted(got), sorted(want))
	}
}

func TestABacklogInTheColdTierIsAnUpperBound(t *testing.T) {
	g := newGateway(t, 1, 0)
	g.write("a", 5)
	c := g.newClient("named")
	c.options.Query.Not = []string{"d0"}
	c.readOnce()
	for range 2 {
		g.write("a", 30)
		g.seal()
	}
	g.flush()
	backlog, err := g.service.Backlog(t.Context(), c.options)
	if err != nil || !backlog.IsUpperBound || backlog.Records < 40 || backlog.Records > 95 {
		t.Errorf("the backlog of 40 is %+v, %v", backlog, err)
	}
}

func TestASubscriptionToOneStreamSkipsTheOthersAndMissesNothing(t *testing.T) {
	g := newGateway(t, 1, 0)
	c := g.newClient("named")
	c.options.Query.Stream = "quiet"
	c.readOnce()
	var want []string
	for round := range 60 {
		for range g.random.IntN(4) {
			g.write("busy", g.random.IntN(300))
			want = append(want, g.write("quiet", g.random.IntN(3))...)
		}
		if round%10 == 9 {
			g.must(g.Folder.Commits.Sync(t.Context()))
			g.restart()
		}
		c.readUpTo(len(want))
		if round%7 == 6 {
			g.seal()
			c.readOnce()
		}
	}
	g.wantEqual(c.lines, want)
	c.wantGaps()
}
