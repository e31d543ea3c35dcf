package cli_test

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

func TestDemoTellsItsStoryServesAndCleansUp(t *testing.T) {
	testkit.Slow(t)
	s := newSite(t)
	scratch := t.TempDir()
	s.env = []string{"TMPDIR=" + scratch}
	p := s.command("demo").start()
	s.eventually("the server", func() bool { return strings.Contains(p.out.String(), "Ctrl-C") })

	tour := p.out.String()
	for _, want := range []string{`Moved [\d,]+ records`, `pump-7 FATAL`, `firmware\.version +"4\.1\.5" → "4\.2\.0"`,
		`Settings chiller-3 updated by night-shift\n  ~ fan\.max_rpm +1400 → 600`,
		`chiller-3 +Dairy store +\d+\.\d °C +2 to 6 °C +Locked out +Alarm +Locked out after repeated trips +Check the condenser fan`,
		`firing +high-pressure +chiller-3 +discharge_bar > 25 for 10m`, `Open http`, `(?m)^door-3 +door`, `door-3: battery is low`, `(?m)Z +27\d\d$`} {
		if !regexp.MustCompile(want).MatchString(tour) {
			t.Errorf("no %s in:\n%s", want, tour)
		}
	}
	url := regexp.MustCompile(`http://127.0.0.1:\d+`).FindString(tour)
	if found := s.run("query", "--server", url, "--level", "fatal"); !strings.Contains(found, "out of memory") {
		t.Errorf("the server has:\n%s", found)
	}

	for view, want := range map[string]string{"changes": "1,400 rpm → 600 rpm", "updates": "Firmware: 4.1.5 → 4.2.0", "stoerungen": "Gesperrt"} {
		if found := s.run("query", "--server", url, "--view", view); !strings.Contains(found, want) {
			t.Errorf("the view %s has no %q:\n%s", view, want, found)
		}
	}

	s.eventually("an alert", func() bool { return strings.Contains(s.run("alerts", "--server", url), "locked-out") })

	p.signal(syscall.SIGINT)
	p.exits(0)
	if left := s.glob(scratch, "*"); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
	if _, err := os.Stat(s.data); err == nil {
		t.Error("it made the user's data folder")
	}
}
