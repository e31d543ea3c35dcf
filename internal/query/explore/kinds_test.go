package explore

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

// kindsOf stores JSON records, given by their members, a second apart. It lists the kinds that are new from a second on.
func kindsOf(t *testing.T, newFrom int, members ...string) (names []string) {
	db := open(t)
	add(t, db, "logs", len(members), func(i int) string {
		return fmt.Sprintf(`{"ts":%d,"device":"a",%s}`+"\n", epoch.Unix()+int64(i), members[i])
	})
	for _, isSealed := range []bool{false, true} {
		if isSealed && storetest.Seal(t, db) != nil {
			t.Fatal("cannot seal")
		}
		var got []string
		for _, p := range testkit.Must(Patterns(t.Context(), db, store.Query{}, epoch.Add(time.Duration(newFrom)*time.Second))).Patterns {
			got = append(got, p.Text)
		}
		if slices.Sort(got); isSealed && !slices.Equal(got, names) {
			t.Errorf("sealing changed the kinds from %q to %q", names, got)
		}
		names = got
	}
	return names
}

func TestARecordWithNoMessageHasTheKindOfItsTextFields(t *testing.T) {
	got := kindsOf(t, 0,
		`"state":"running","rpm":1200,"mode":"auto 1"`, `"mode":"auto 2","state":"running","ok":true,"topic":"kitchen"`,
		`"state":"jammed"`, `"rpm":3`, `"net":{"peers":["10.0.0.1","10.0.0.2"]}`, `"net":{"peers":["10.0.0.3"]}`, `"msg":"hello","state":"odd"`)
	if want := []string{"", "hello", "mode=auto <*> state=running", "net.peers=<*>", "state=jammed"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestFaultCodesArePartOfAnErrorsKind(t *testing.T) {
	want := map[string]string{
		"drive fault E101 after 35 s":              "drive fault E101 after <*> s",
		"E-07: overheated at 91.5 C":               "E-07: overheated at <*> C",
		"modbus exception 11 from unit 3":          "modbus exception 11 from unit <*>",
		"write failed, errno=-5, rc 2.":            "write failed, errno=-5, rc 2.",
		"errorCode: 0x80070005 at 0x4000":          "errorCode: 0x80070005 at <*>",
		"DTC P0420 set":                            "DTC P0420 set",
		"ERR42":                                    "ERR42",
		"segmentation fault 0x400d1234":            "segmentation fault <*>",
		"error: 3 retries failed":                  "error: <*> retries failed",
		"position error 3.5 mm, error 80%":         "position error <*> mm, error <*>%",
		"bad frame 01 E4 F2":                       "bad frame <*>",
		"lost 123E4567-E891-F123-A456-42661417400": "lost <*>",
		"barcode 12345 is unknown":                 "barcode <*> is unknown",
	}
	for message, kind := range want {
		if got := kindsOf(t, 0, fmt.Sprintf(`"level":"error","msg":%q`, message)); !slices.Equal(got, []string{kind}) {
			t.Errorf("%q: got %q; want %q", message, got, kind)
		}
	}
	if got := kindsOf(t, 0, `"level":"warn","msg":"exception 11","code":1`, `"msg":"exception 2"`); !slices.Equal(got, []string{"exception <*>"}) {
		t.Errorf("below error level, got %q", got)
	}
}

func TestNewKindsIncludeStatesAndCodes(t *testing.T) {
	earlier := []string{`"state":"running"`, `"level":"error","msg":"fault E101 on bus 1"`, `"level":"error","msg":"tripped","fault_code":7,"amps":3`,
		`"level":"fatal","reason":"E55"`}
	got := kindsOf(t, len(earlier), slices.Concat(earlier, earlier, []string{
		`"level":"error","msg":"fault E101 on bus 2"`, `"level":"error","msg":"tripped","fault_code":7,"amps":4`,
		`"state":"jammed"`, `"level":"error","msg":"fault E102 on bus 1"`, `"level":"error","msg":"tripped","fault_code":8`, `"level":"fatal","reason":"E56"`})...)
	if want := []string{"fault E102 on bus <*>", "reason=E56", "state=jammed", "tripped fault_code=8"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}
