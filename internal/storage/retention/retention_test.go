package retention

import (
	"math/rand/v2"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestRecordsExpireNeverEarlyAndAtMostTwoPeriodsLate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		rule := Rule{Wanted: time.Minute + time.Duration(random.Int64N(int64(3650*day)))}
		first := time.Duration(random.Int64N(int64(3650 * day)))
		last := first + time.Duration(random.Int64N(int64(rule.UntilSeal(first, first))))
		expiry := last + rule.UntilExpiry(last, last)
		if expiry < last+rule.Wanted || expiry > first+rule.Wanted+rule.Wanted/16 {
			t.Fatalf("with a retention of %v, records that arrived from %v to %v expire at %v", rule.Wanted, first, last, expiry)
		}
	}
}

func TestTheLongestRetentionDoesNotOverflow(t *testing.T) {
	for _, wanted := range []time.Duration{0, Never - 1, Never} {
		if wait := (Rule{Wanted: wanted}).UntilExpiry(day, day); wait != Never {
			t.Errorf("with a retention of %v, a new record expires in %v", wanted, wait)
		}
	}
}

func TestOnlyAChangeThatWouldDeleteRecordsWaits(t *testing.T) {
	const now = 100 * day
	pending := Rule{Wanted: day, Previous: 30 * day, From: now + time.Hour}
	for _, test := range []struct {
		name       string
		before     Rule
		wanted     time.Duration
		hasRecords bool
		want       Rule
	}{
		{"the first retention", Rule{}, day, true, Rule{day, 0, now + grace}},
		{"a shorter one", Rule{Wanted: 30 * day}, day, true, Rule{day, 30 * day, now + grace}},
		{"a longer one", Rule{Wanted: day}, 30 * day, true, Rule{Wanted: 30 * day}},
		{"an empty stream", Rule{}, day, false, Rule{Wanted: day}},
		{"the same setting again", pending, day, true, pending},
		{"a mistake taken back", pending, 30 * day, true, Rule{Wanted: 30 * day}},
		{"a mistake half taken back", pending, 7 * day, true, Rule{7 * day, 30 * day, now + grace}},
		{"no retention any more", pending, 0, true, Rule{}},
	} {
		rules := Rules{"logs": test.before}.ChangedTo(map[string]time.Duration{"logs": test.wanted}, now, func(string) bool { return test.hasRecords })
		if rules["logs"] != test.want {
			t.Errorf("%s: got %+v, want %+v", test.name, rules["logs"], test.want)
		}
	}
}

func TestAPendingRetentionDeletesNothingUntilItsTime(t *testing.T) {
	rule := Rule{Wanted: day, From: 100 * day}
	if wait := rule.UntilExpiry(0, rule.From-1); wait != Never {
		t.Errorf("before its time, an old record expires in %v", wait)
	}
	if wait := rule.UntilExpiry(0, rule.From); wait > 0 {
		t.Errorf("at its time, an old record stays for %v", wait)
	}
	if wait := (Rules{"logs": rule, "other": {Wanted: day}}).UntilNextChange(99 * day); wait != day {
		t.Errorf("the next change is in %v", wait)
	}
}
