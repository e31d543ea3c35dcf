package compact

import (
	"slices"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

const (
	kb   = 1 << 10
	mb   = 1 << 20
	year = 365 * day
)

var present = time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)

// head is a sealed segment whose records are between two ages.
func head(bytes int64, oldest, newest time.Duration) entry {
	return entry{Segment: &manifest.Segment{FileBytes: bytes, Info: segment.Info{
		Stream: "logs", Bytes: bytes, Oldest: present.Add(-oldest).UnixNano(), Newest: present.Add(-newest).UnixNano(),
	}}}
}

func recent(sizes ...int64) (heads run) {
	for _, bytes := range sizes {
		heads = append(heads, head(bytes, time.Hour, 0))
	}
	return heads
}

// with changes the first segment.
func (r run) with(change func(*entry)) run {
	change(&r[0])
	return r
}

func (r run) numbered() run {
	for i := range r {
		r[i].ID, r[i].Head = segment.ID(i), uint32(i)
	}
	return r
}

func wasMerged(seg *entry) { seg.Replaces = []segment.ID{99} }

func TestPolicy(t *testing.T) {
	type ids = []segment.ID
	for name, test := range map[string]struct {
		pace     pace
		segments run
		want     ids
		cutAge   time.Duration
	}{
		"load waits for a full run": {pace: busy, segments: recent(3*mb, 3*mb, 3*mb, 3*mb)},
		"a full run":                {pace: busy, segments: recent(4*mb, 4*mb, 4*mb, 4*mb), want: ids{0, 1, 2}},
		"at most 32 inputs":         {pace: busy, segments: recent(slices.Repeat([]int64{kb}, 40)...), want: recent(make([]int64, 32)...).numbered().ids()},
		"a full week": {pace: busy, want: ids{0, 1},
			segments: run{head(mb, 9*day, 6*day), head(mb, 6*day, 3*day), head(mb, 3*day, 0)}},
		"a far neighbour fills no run": {pace: busy, segments: append(recent(mb, mb), head(kb, -year, -year))},

		"left-overs":            {pace: quiet, segments: recent(2*mb, 3*mb), want: ids{0, 1}},
		"only like sizes":       {pace: quiet, segments: recent(300*kb, 10*kb, 10*kb).with(wasMerged), want: ids{1, 2}},
		"settled results stay":  {pace: quiet, segments: recent(5*mb, 3*mb, 3*mb).with(wasMerged), want: ids{1, 2}},
		"no more than a week":   {pace: thorough, segments: run{head(mb, 9*day, 8*day), head(mb, day, 0)}},
		"unless it is tiny":     {pace: quiet, segments: run{head(kb, 80*day, 80*day), head(kb, day, 0)}, want: ids{0, 1}},
		"but never a stray":     {pace: thorough, segments: run{head(kb, day, 0), head(kb, -200*day, -200*day)}},
		"not across the window": {pace: thorough, segments: run{head(kb, year+2*day, year+2*day), head(kb, year, year)}},

		"asked for: small ones":     {pace: thorough, segments: recent(900*kb, kb), want: ids{0, 1}},
		"asked for: a fair gain":    {pace: thorough, segments: recent(8*mb, 3*mb, mb).with(wasMerged), want: ids{0, 1}},
		"the newest stay apart":     {pace: thorough, segments: recent(2*mb, 2*mb, 2*mb, 900*kb, 200*kb), want: ids{0, 1, 2}},
		"and join each other":       {pace: thorough, segments: recent(4*mb, 900*kb, 200*kb).with(wasMerged), want: ids{1, 2}},
		"but not before an upload":  {pace: flushing, segments: recent(8*mb, 3*mb).with(wasMerged), want: ids{0, 1}},
		"never for a tiny gain":     {pace: thorough, segments: recent(8*mb, 100*kb)},
		"never two streams":         {pace: thorough, segments: recent(kb, kb).with(func(s *entry) { s.Stream = "other" })},
		"never a damaged one":       {pace: thorough, segments: recent(kb, kb).with(func(s *entry) { s.Damaged = true })},
		"never once upload started": {pace: thorough, segments: recent(kb, kb).with(func(s *entry) { s.Object = &manifest.Object{} })},

		"long history is halved": {pace: quiet, segments: run{head(2*mb, 300*day, 100*day)}, want: ids{0}, cutAge: 200 * day},
		"tiny history is not":    {pace: thorough, segments: run{head(300*kb, 300*day, 100*day)}},
	} {
		t.Run(name, func(t *testing.T) {
			p := policy{pace: test.pace, horizon: present.Add(-year - day).UnixNano()}
			got := p.next(test.segments.numbered())
			var cut time.Time
			if test.cutAge != 0 {
				cut = present.Add(-test.cutAge)
			}
			if !slices.Equal(got.inputs.ids(), test.want) || !got.cut.Equal(cut) {
				t.Errorf("merges %v cut at %v; want %v cut at %v", got.inputs.ids(), got.cut, test.want, cut)
			}
		})
	}
}

func TestBackgroundFlushSplitsOnlyWhatIsLongOverdue(t *testing.T) {
	plan := flushPlan{horizon: present.Add(-30 * day).UnixNano(), grace: int64(week)}
	for _, test := range []struct {
		segment entry
		splits  bool
		wait    time.Duration
	}{
		{segment: head(mb, 35*day, 30*day-time.Minute), wait: time.Minute + 1},
		{segment: head(kb, 37*day-time.Second, -year), wait: time.Second + 1},
		{segment: head(kb, day, 0), wait: clockCheck},
		{segment: head(kb, 38*day, -year), splits: true},
	} {
		if splits := plan.splits(test.segment); splits != test.splits {
			t.Errorf("splits(%+v) = %v", test.segment.Info, splits)
		}
		if wait := plan.untilDue(run{test.segment}); !test.splits && wait != test.wait {
			t.Errorf("untilDue(%+v) = %v", test.segment.Info, wait)
		}
	}
}

func TestRhythm(t *testing.T) {
	var r rhythm
	for _, look := range []struct {
		at       time.Duration
		head     uint32
		unsealed int64
		quiet    bool
	}{
		{0, 1, 0, false},
		{quietTime, 1, 10, true},
		{2 * quietTime, 1, 5000, false},
		{3 * quietTime, 2, 0, false},
		{4 * quietTime, 2, 0, true},
	} {
		if quiet := r.untilQuiet(present.Add(look.at), look.head, look.unsealed) <= 0; quiet != look.quiet {
			t.Errorf("at %v, quiet is %v", look.at, quiet)
		}
	}
}

func TestAWrongClockCausesFewSeals(t *testing.T) {
	limiter := newSmallWorkLimiter()
	seals := 0
	for at := time.Duration(0); at < day; at += earlySealAge {
		if takeToken(limiter, present.Add(at)) == 0 {
			seals++
		}
	}
	if seals != smallWorkBurst+23 {
		t.Errorf("a wrong clock caused %d seals in a day", seals)
	}
}
