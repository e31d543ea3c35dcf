package drive

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestDisagreement(t *testing.T) {
	answers := func(runs ...[]Row) []Timing { return []Timing{{Name: "q", Runs: len(runs), answers: runs}} }
	first, second := []Row{{"pump", 1.5}}, []Row{{"door", 1.7e12}, {"pump", 2}}
	for name, c := range map[string]struct {
		theirs []Timing
		differ bool
	}{
		"the same":          {answers(first, second), false},
		"fewer runs":        {answers(first), false},
		"a rounded mean":    {answers([]Row{{"pump", 1.5 + 1e-9}}, second), false},
		"a missing row":     {answers(first, second[:1]), true},
		"another device":    {answers([]Row{{"door", 1.5}}, second), true},
		"a millisecond off": {answers(first, []Row{{"door", 1.7e12 + 1}, {"pump", 2}}), true},
	} {
		if err := Disagreement(answers(first, second), c.theirs); (err != nil) != c.differ {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEach(t *testing.T) {
	var sum atomic.Int64
	times, err := Each(t.Context(), slices.Values([]int64{1, 2, 4, 8, 16}), 3, func(_ context.Context, n int64) error {
		sum.Add(n)
		return nil
	})
	if err != nil || len(times) != 5 || sum.Load() != 31 {
		t.Errorf("%d times, sum %d, error %v", len(times), sum.Load(), err)
	}

	refused := errors.New("refused")
	endless := func(yield func(int) bool) {
		for yield(0) {
		}
	}
	if _, err := Each(t.Context(), endless, 3, func(context.Context, int) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestKernelAccounts(t *testing.T) {
	if got := cpuTime("71 (a (b) c) S 1 71 71 0 -1 4194560 900 0 0 0 250 31 7 9 20 0"); got != 2810*time.Millisecond {
		t.Errorf("CPU time %v", got)
	}
	if got := numberAfter("wchar: 5\nwrite_bytes: 8192\ncancelled_write_bytes: 4096\n", "\nwrite_bytes:"); got != 8192 {
		t.Errorf("%d bytes written", got)
	}
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	address, err := FreeAddress(0)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Serve(t.Context(), exec.Command("sh", "-c", "echo the card is $((1+1))x too small >&2; exit 1"), address)
	if err == nil || !strings.Contains(err.Error(), "the card is 2x too small") {
		t.Errorf("got %v", err)
	}
}
