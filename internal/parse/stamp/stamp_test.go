package stamp

import (
	"testing"
	"time"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	want := time.Date(2026, 12, 31, 10, 20, 30, 0, time.UTC)
	for _, text := range []string{"2026-12-31T10:20:30Z", "2026-12-31t10:20:30z", "2026-12-31 11:20:30", "2026-12-31T15:50:30+05:30",
		"2026-12-31T05:20:30-0500", "2026-12-31 10:20:30,000 UTC", "2026/12/31 11:20:30", "20261231T102030Z", "2026-12-31 11:20:30 CET",
		"1798712430", "1798712430.0", "1798712430000", "1798712430000000", "1798712430000000000", "1.79871243e9",
		"31 December 2026 11:20:30", "DECEMBER 31, 2026 11:20:30 am", "31-Dec-26 11:20:30AM", "Dec 31 2026 12:20:30 +0200",
		"Dec 31 11:20:30", "Thu Dec 31 11:20:30 2026", "Thu, 31 Dec 2026 10:20:30 GMT", "31/Dec/2026:10:20:30 +0000",
		"2026-12-31 02:20:30 PST", "2026-12-31 18:20:30 +08", "2026-12-31 18:20:30 UTC+8", "2026-12-31 06:50:30 GMT-03:30", "2026-12-31 21:20:30 +11",
		"2026-12-31 12:20:30 +0200 EET", "2026-12-31 18:20:30 +0800 +08", "2026-12-31T12:20:30+02:00[Europe/Athens]", "2026-12-31 19:20:30 Asia/Tokyo",
		"Thu Dec 31 2026 11:20:30 GMT+0100 (Central European Standard Time)", "2026-12-31 10:20:30 (UTC)", "Thu Dec 31 12:20:30 EET 2026",
		"Thu 31 Dec 2026 07:20:30 PM JST", "Thu 31 Dec 10:20:30 GMT 2026", "Thu Dec 31 10:20:30 +0000 2026", "Thursday, December 31, 2026 at 11:20:30 a.m.",
		"Thu 2026-12-31 11:20:30 CET", "20261231112030", "20261231112030000", "20261231_112030", "20261231 11:20:30", "2026-12-31_11-20-30",
		"2026-12-31-11.20.30", "2026 Dec 31 11:20:30", "31 Dec 11:20:30", "31 Dec 26 11:20:30", "dec/31/2026 11:20:30", "2026年12月31日 11:20:30",
		"2026-12-31 11:20:30:000", "12/31/2026, 11:20:30\u202fAM", "2026-12-31 - 11:20:30", " 2026-12-31T10:20:30.0000000000Z ", "Dec 31 11:20:30 2026"} {
		if got, ok := Parse(text, zone, now); !ok || !got.Equal(want) {
			t.Errorf("%s reads as %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "soon", "31 Decimals 2026", "31/12/202", "12/11/2026", "2026-02-30T00:00:00Z", "2026-12-31 10:20:30 CST", "2026-12-31 10:20:30 IST",
		"2026-12-31 10:20:30 XYZ", "Thu Dec 31 10:20:30 XYZT 2026", "2026-12-31 10:20:30 Asia/Nowhere", "2026-12-31:10:20.5", "-5", "99999999999999999999"} {
		if got, ok := Parse(text, zone, now); ok {
			t.Errorf("%s reads as %v", text, got)
		}
	}
}

func TestCheckFormat(t *testing.T) {
	for format, sound := range map[string]bool{"%d/%m/%Y %H:%M:%S.%f": true, "02.01.2006": true, "%Q": false, "%F %Q": false, "DD/MM/YYYY": false, "%H:%M": false} {
		if err := CheckFormat(format); (err == nil) != sound {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestAFormatWithUnderscores(t *testing.T) {
	var c Calendar
	if !c.readLayout(layoutOf("%Y_%m_%d"), []byte("2026_11_25")) || c.year != 2026 || c.month != 11 || c.day != 25 {
		t.Errorf("it reads as %+v", c)
	}
}

func TestAnHourThatSummerTimeSkips(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	want := time.Date(2026, 3, 29, 2, 30, 0, 5e8, berlin)
	for _, text := range []string{"2026-03-29 02:30:00.5", "2026/03/29 02:30:00.5"} {
		if got, _ := Parse(text, berlin, now); !got.Equal(want) {
			t.Errorf("%s reads as %v", text, got)
		}
	}
}

func TestTheUsersZoneSettlesAnAbbreviation(t *testing.T) {
	for _, test := range []struct{ zone, stamp string }{
		{"Asia/Shanghai", "2026-12-31 18:20:30 CST"}, {"America/Chicago", "2026-12-31 04:20:30 CST"}, {"Asia/Kolkata", "2026-12-31 15:50:30 IST"},
		{"Asia/Manila", "2026-12-31 18:20:30 PST"}, {"Etc/GMT-8", "2026-12-31 18:20:30 CST"},
	} {
		zone, err := time.LoadLocation(test.zone)
		if err != nil {
			t.Skip(err)
		}
		if got, ok := Parse(test.stamp, zone, now); !ok || !got.Equal(time.Date(2026, 12, 31, 10, 20, 30, 0, time.UTC)) {
			t.Errorf("%s in %s reads as %v, %v", test.stamp, test.zone, got, ok)
		}
	}
}

func TestAStampLeavesTheMessageAlone(t *testing.T) {
	const stamp = "2026-12-31 10:20:30"
	for _, message := range []string{" -12 C", " +3.5 V", " -05.5", " EST-gw up", " CAT seen", " AMBER", " (main)", ",12,5", " 2048 bytes", " Europe is far"} {
		if got := Length([]byte(stamp + message)); got != len(stamp) {
			t.Errorf("the stamp takes %q", (stamp + message)[:got])
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"Thu Dec 31 2026 11:20:30 GMT+0100 (CET)", "31/12/26 1:02:03,456 p.m. CEST", "20261231T102030Z", "1 Jul 10:00:00\n2 Jan 10:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var c Clock
		c.Reset(time.UTC, "", now)
		c.SetInput([]byte(text), '\n', UnknownOrder)
		new(Trail).Follow([]byte(text), '\n')
		if length := Length([]byte(text)); length > len(text) {
			t.Fatalf("%d bytes", length)
		} else if _, ok := c.Read([]byte(text[:length])); !ok && c.IsAmbiguous && c.Ambiguity() == "" {
			t.Fatal("no reason")
		}
	})
}
