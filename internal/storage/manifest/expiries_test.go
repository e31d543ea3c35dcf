package manifest

import "testing"

func TestExpiriesStayBoundedAndNeverUndercount(t *testing.T) {
	var list Expiries
	for head := range uint32(200) {
		list = list.with([]Expiry{{Stream: "logs", Head: head + 1, Records: 10}})
	}
	if len(list) != maxExpiries || list.Total() != 2000 {
		t.Fatalf("%d entries count %d records", len(list), list.Total())
	}
	for _, c := range []struct {
		total     int64
		stream    string
		firstHead uint32
		want      int64
		exact     bool
	}{
		{0, "", 191, 100, true},
		{1950, "logs", 1, 50, true},
		{1950, "other", 1, 0, true},
		{900, "", 101, 1100, false}, // 1,000 in truth
		{2000, "", 1, 0, true},
	} {
		if got, exact := list.Since(c.total, c.stream, c.firstHead); got != c.want || exact != c.exact {
			t.Errorf("%+v: got %d, %v", c, got, exact)
		}
	}
}
