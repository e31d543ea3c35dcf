package resident

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func filePages(t *testing.T) int {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(`RssFile:\s*(\d+)`).FindSubmatch(status)[1]))
	return kilobytes
}

var variable = 1

func TestShedFreesOnlyWhatTheFileHolds(t *testing.T) {
	variable = 2
	before := filePages(t)
	Shed()
	if after := filePages(t); after >= before || variable != 2 || len(programPages()) < 2 {
		t.Errorf("%d kB became %d, in %d spans; the variable is %d", before, after, len(programPages()), variable)
	}
}
