package logql

import (
	"fmt"
	"testing"

	"edgelog/internal/storage/scan"
)

func selectionOf(t *testing.T, text string) *Selection {
	t.Helper()
	q, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return q.Logs
}

func TestStagesSetLabels(t *testing.T) {
	const object = `{"a":{"b-c":1.50,"d":[7]},"9":"x\ty","device":"own","n":null}`
	for _, c := range []struct{ pipeline, line, want string }{
		{`json`, object, "[{_9 x\ty} {a_b_c 1.50} {device d} {device_extracted own}]"},
		{`json e="a.d[0]", n | drop device`, object, `[{e 7}]`},
		{`json | keep a`, `{"a":`, `[{__error__ JSONParserErr}]`},
		{`json | __error__=""`, `text`, `ruled out`},
		{`logfmt | took > 1s, size == 2KiB`, `done took=1.5s say="a b=\"c\"" size=2048 empty=`, `[{device d} {say a b="c"} {size 2048} {took 1.5s}]`},
		{`logfmt | took != 3`, `took=soon`, `ruled out`},
		{`drop device | device="d"`, ``, `ruled out`},
	} {
		e := entry{line: c.line, labels: Labels{{"device", "d"}}}
		got := "ruled out"
		if selectionOf(t, "{} | "+c.pipeline).passes(&e) {
			e.labels.sort()
			got = fmt.Sprint(e.labels)
		}
		if got != c.want {
			t.Errorf("%s on %s: got %s; want %s", c.pipeline, c.line, got, c.want)
		}
	}
}

func TestSelectionsNarrowTheScan(t *testing.T) {
	q := selectionOf(t, "{stream=`logs`, device=~`(pump-1|valve.*)`, level=~`error|warn`} |= `\"msg\":\"lost` |~ `(?i)hung \\d+`").narrow(scan.Query{})
	if got, want := fmt.Sprintf("%s %v %v %v", q.Stream, q.Devices, q.Level, q.Text), "logs [pump-1 valve*] warn [lost HUNG msg]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}
