package remedy

import "testing"

func TestEachRemedyBecomesItsOwnCommandOnce(t *testing.T) {
	for _, r := range all {
		want := "it failed: " + r.asCommand + ", and so on"
		got := ForCommands("it failed: " + r.String() + ", and so on")
		if got != want || ForCommands(got) != want {
			t.Errorf("got %q, then %q; want %q", got, ForCommands(got), want)
		}
	}
	if len(all) == 0 {
		t.Error("no remedy is defined")
	}
}
