package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSilenceAndUploadsGoByArrival(t *testing.T) {
	t.Parallel()
	s, tier := newSite(t), "file://"+filepath.Join(t.TempDir(), "usb")
	ahead, behind := time.Now().AddDate(0, 0, 200), time.Now().AddDate(0, 0, -200)
	s.ingest(fmt.Sprintf(`{"ts":%d,"device":"ahead"}`+"\n"+`{"ts":%d,"device":"behind"}`+"\n", ahead.Unix(), behind.Unix())).exits(0)
	checkSilence := func(from ...string) {
		t.Helper()
		if silent := s.run(append([]string{"devices", "--silent", "1ms"}, from...)...); !strings.Contains(silent, "ahead") {
			t.Errorf("a device whose clock runs ahead is not silent:\n%s", silent)
		}
		if silent := s.run(append([]string{"devices", "--silent", "100d"}, from...)...); strings.Contains(silent, "behind") {
			t.Errorf("a device that has just sent a record is silent:\n%s", silent)
		}
	}
	checkSilence()
	s.run("compact")
	checkSilence()
	s.run("flush", "--cold", tier, "--older-than", "0s")
	checkSilence()
	checkSilence("--cold", tier, "--gateway", "*")

	query := s.command("query", "--cold", tier, "--gateway", "*").start()
	query.exits(0)
	upTo, err := time.Parse(time.RFC3339, query.says(`\d{4}-\S+`))
	if err != nil || upTo.After(time.Now()) {
		t.Errorf("the gateway has uploaded up to %v, %v", upTo, err)
	}
}
