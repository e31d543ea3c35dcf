package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgelog/store"
)

func TestLateRecordsMeetThoseThatCameInOrder(t *testing.T) {
	f := newFixture(t, store.Options{})
	var lines []string
	for n := range 900 {
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"pump","seq":%d}`, start.Unix()-1000+int64(n), n))
	}
	for _, first := range []int{0, 600, 300} {
		f.write(lines[first:][:300])
	}
	f.send(lines[450:451], store.AppendOptions{}, 0)
	f.send(lines[600:], store.AppendOptions{}, 0)
	for _, n := range []int{0, 299, 450, 899} {
		lines = append(lines, strings.Replace(lines[n], "pump", "valve", 1))
		f.write(lines[len(lines)-1:])
	}
	before, _ := f.query(store.Query{})
	samePlace := func(a, b store.Record) bool { return a.Place == b.Place }
	if distinct := slices.CompactFunc(slices.Clone(before), samePlace); len(distinct) != len(lines) {
		t.Errorf("%d records have %d places", len(lines), len(distinct))
	}
	f.crash()
	if after, _ := f.query(store.Query{}); !slices.EqualFunc(before, after, samePlace) {
		t.Error("the places changed with a restart")
	}
}
