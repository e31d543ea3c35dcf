package alert_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/memory"
	"edgelog/internal/testkit"
	"edgelog/store"
)

type rules = map[string]alert.Spec

var (
	crash = rules{"crash": {Match: "level >= 'fatal'"}}
	warm  = rules{"warm": {When: "temp > -15", For: "10m"}}
)

const fatal = `"level":"fatal","msg":"panic"`

func TestAnAlertSaysWhatAPersonNeeds(t *testing.T) {
	g := newGateway(t, rules{"warm": {When: "probe.temp > -15 AND door != 'shut'", For: "10m", Labels: map[string]string{"severity": "page"}, Notify: []string{"ops"}}})
	g.send(g.line("fz", time.Second, `"msg":"door opened"`), g.line("fz", 0, `"probe":{"temp":-12.5},"door":"ajar"`))
	g.wait(10*time.Minute - time.Second)
	g.expect()
	g.wait(time.Second)
	e := g.expect("warm fz firing")[0]
	if stored := fmt.Sprint(e); strings.Contains(stored, "ajar") {
		t.Errorf("the event has a copy of the record's text: %s", stored)
	}
	testkit.Check(t, e.Load(t.Context(), g.db))
	notes := e.Annotations()
	if !e.StartsAt.Equal(epoch) || notes["values"] != "door=ajar, probe.temp=-12.5" || !strings.Contains(notes["before"], "door opened") || !strings.Contains(notes["records"], "-12.5") ||
		!strings.HasPrefix(e.Link, "http://plant/#/search?device=fz&") || e.Labels()["severity"] != "page" || e.GoesTo("other") {
		t.Errorf("got %+v", e)
	}
	g.send(g.line("fz", 0, `"door":"shut"`))
	if ended := g.expect("warm fz resolved")[0]; ended.Fingerprint != e.Fingerprint || !ended.EndsAt.Equal(g.Wall()) || !ended.StartsAt.Equal(epoch) {
		t.Errorf("got %+v", ended)
	}
}

func TestImportedHistoryPagesNobody(t *testing.T) {
	g := newGateway(t, rules{"crash": crash["crash"], "warm": warm["warm"], "quiet": {Silent: "1h"}, "new": {NewPattern: true, Learn: "0s"}})
	for day := 30; day > 1; day-- {
		g.send(g.line("old", time.Duration(day)*24*time.Hour, fatal+`,"temp":5`))
		g.wait(time.Second)
	}
	g.wait(3 * time.Hour)
	g.expect()
	if counted := g.engine.Rules()[0].TooOld; counted != 29 {
		t.Errorf("%d records are counted as too old", counted)
	}
}

func TestADeviceWithAWrongClockIsHeard(t *testing.T) {
	for _, behind := range []time.Duration{5 * 365 * 24 * time.Hour, time.Hour, -time.Hour, -200 * 24 * time.Hour} {
		g := newGateway(t, warm)
		report := func(times int, temp string) {
			for range times {
				g.send(g.line("fz", behind, `"temp":`+temp))
				g.wait(time.Minute)
			}
		}
		report(3, "-20")
		report(5, "0")
		g.restart(0)
		behind = 0 // its clock is set
		report(4, "0")
		g.expect()
		report(1, "0")
		g.expect("warm fz firing")
		behind = time.Hour // and set back
		report(3, "-20")
		g.expect("warm fz resolved")
	}
}

func TestAStormIsGroupedAndWhatOutlastsItIsAnnounced(t *testing.T) {
	const devices = 3000
	g := newGateway(t, rules{"warm": {When: "temp > -15", Limit: new(2)}, "crash": {Match: "level >= 'fatal'", Limit: new(1)}})
	all := func(from int, members string) (lines []string) {
		for i := from; i < devices; i++ {
			lines = append(lines, g.line(fmt.Sprint("d", i), 0, members))
		}
		return lines
	}
	g.send(all(0, fatal+`,"temp":0`)...)
	g.expect("crash d0 firing", "warm d0 firing", "warm d1 firing")
	g.restart(time.Minute)
	g.wait(2 * time.Second)
	if e := g.expect("crash firing group of 2999", "warm firing group of 2998")[1]; !strings.Contains(e.Summary, "2998 more in a storm") || !strings.Contains(e.Summary, "d2, d3") {
		t.Errorf("the group says %q", e.Summary)
	}
	if listed, total := g.engine.Firing(t.Context(), alert.Selection{Limit: 5}); len(listed) != 5 || total != devices || listed[0].Values["temp"] != "0" {
		t.Errorf("listed %d of %d: %+v", len(listed), total, listed)
	}
	g.send(all(3, `"temp":-20`)...)
	g.wait(29 * time.Minute)
	g.expect()
	g.wait(2 * time.Minute)
	g.expect("warm d2 firing", "warm resolved")
}

func TestAutomaticSilenceGoesByEachDevicesInterval(t *testing.T) {
	g := newGateway(t, rules{"quiet": {Silent: "auto", Where: "type = 'door'"}})
	for minute := range 300 {
		lines := []string{g.line("often", 0, `"type":"door"`), g.line("other", 0, `"type":"pump"`)}
		if minute%60 < 2 { // a burst each hour
			lines = append(lines, g.line("hourly", 0, `"type":"door"`))
		}
		g.send(lines...)
		g.wait(time.Minute)
	}
	g.restart(24 * time.Hour)
	g.expect()
	g.wait(2 * time.Minute)
	g.expect("quiet often firing")
	g.wait(100 * time.Minute)
	g.expect()
	g.wait(30 * time.Minute)
	g.expect("quiet hourly firing")

	if count, err := g.engine.Retire(t.Context(), "hour*"); count != 1 || err != nil {
		t.Fatalf("retired %d: %v", count, err)
	}
	g.expect("quiet hourly resolved")
	g.restart(0)
	g.wait(24 * time.Hour)
	g.expect()
	if _, err := g.engine.Retire(t.Context(), "hourly"); !errors.Is(err, alert.ErrUnknown) {
		t.Errorf("retiring it again gave %v", err)
	}
}

func TestNewRulesLearnFromWhatIsStored(t *testing.T) {
	g := newGateway(t, nil)
	g.send(g.line("a", 48*time.Hour, `"level":"error","msg":"timeout after 30 ms"`), g.line("b", time.Minute, `"msg":"hello"`))
	g.configure(rules{"new": {NewPattern: true, Where: "level >= 'error'"}, "quiet": {Silent: "1h"}})
	g.wait(time.Hour)
	g.expect("quiet b firing")
	g.send(g.line("c", 0, `"level":"error","msg":"timeout after 7 ms"`), g.line("c", 0, `"msg":"not an error"`), g.line("d", 0, `"level":"error","msg":"bus 2 is stuck"`))
	g.expect("new d firing")
	g.restart(0)
	g.send(g.line("c", 0, `"level":"error","msg":"bus 9 is stuck"`))
	g.expect()
}

func TestNewPatternIsQuietAtFirstOnANewGateway(t *testing.T) {
	g := newGateway(t, rules{"new": {NewPattern: true}})
	g.send(g.line("a", 0, `"msg":"one"`))
	g.restart(5 * time.Hour)
	g.send(g.line("a", 0, `"msg":"two"`))
	g.wait(time.Hour)
	g.send(g.line("a", 0, `"msg":"one"`), g.line("b", 0, `"msg":"three"`))
	g.expect("new b firing")
}

func TestEachRowOfAQueryIsAnAlert(t *testing.T) {
	g := newGateway(t, rules{"loop": {Where: "device != 'test'",
		SQL: "SELECT device, count(*) AS boots FROM logs WHERE msg LIKE 'boot%' AND ts > now() - INTERVAL '1 hour' GROUP BY 1 HAVING boots > 1"}})
	for range 3 {
		g.send(g.line("a", 0, `"msg":"boot"`), g.line("test", 0, `"msg":"boot"`))
		g.wait(time.Minute)
	}
	if e := g.expect("loop a firing")[0]; e.Values["boots"] != "2" || e.Summary != "loop on a (boots=2)" {
		t.Errorf("got %+v", e)
	}
	g.restart(time.Minute)
	g.expect()
	g.wait(time.Hour)
	g.expect("loop a resolved")

	g.configure(rules{"typo": {SQL: "SELECT * FROM lgos"}})
	g.catchUp()
	if problems := g.engine.Problems(); len(problems) != 1 || !strings.Contains(problems[0], `no table "lgos"`) {
		t.Errorf("the problems are %q", problems)
	}
}

func TestAProblemIsOneAlertWhileItLasts(t *testing.T) {
	g := newGateway(t, rules{"gateway": {Problems: true}})
	report := func(problems ...string) {
		g.problems.Store(&problems)
		g.wait(5 * time.Second)
	}
	report("3 uploads of 1.5 MiB failed: timeout")
	report("4 uploads of 2.0 GiB failed: connection refused")
	g.expect("gateway firing")
	g.problems.Store(new([]string))
	g.restart(0) // it has yet to run into the problem again
	report("5 uploads of 2.0 GiB failed: timeout")
	g.expect()
	report()
	g.expect("gateway resolved")
}

func TestAMuteHoldsAlertsBackUntilItEnds(t *testing.T) {
	g := newGateway(t, rules{"warm": {When: "temp > -15"}})
	g.send(g.line("fz-0", 0, `"temp":0`))
	testkit.Must(g.engine.Mute(t.Context(), alert.Mute{Rule: "warm", Device: "fz-*"}, time.Hour))
	g.restart(time.Minute)
	g.send(g.line("fz-0", 0, `"temp":-20`), g.line("fz-1", 0, `"temp":0`), g.line("other", 0, `"temp":0`))
	g.expect("warm fz-0 firing", "warm fz-0 resolved", "warm fz-1 firing muted", "warm other firing")
	g.wrongBy.Store(int64(48 * time.Hour))
	g.wait(58 * time.Minute)
	g.expect()
	g.wait(time.Minute)
	g.expect("warm fz-1 firing")
	if _, err := g.engine.Mute(t.Context(), alert.Mute{Rule: "wram"}, time.Hour); !errors.Is(err, alert.ErrUnknown) {
		t.Errorf("muting a misspelt rule gave %v", err)
	}
}

func TestAReloadKeepsTheAlertsOfUnchangedRules(t *testing.T) {
	g := newGateway(t, rules{"kept": {When: "temp > 0"}, "changed": {When: "temp > 1"}, "slow": {When: "temp > 0", For: "1h"}})
	g.send(g.line("a", 0, `"temp":5`))
	g.expect("changed a firing", "kept a firing")
	g.configure(rules{"kept": {When: "temp > 0", Summary: "Too warm"}, "changed": {When: "temp > 2"}, "slow": {When: "temp > 0", For: "1m"}})
	g.wait(time.Minute)
	g.expect("changed a resolved", "slow a firing")
	g.configure(nil)
	g.catchUp()
	g.expect("kept a resolved", "slow a resolved")
	if left := g.db.Positions(""); len(left) > 1 { // the store's clock
		t.Errorf("with no rules, these positions are left: %q", left)
	}
}

func TestRecordsThatArriveWhileTheRulesAreStoppedCountOnce(t *testing.T) {
	g := newGateway(t, rules{"crash": {Match: "level >= 'fatal'", Limit: new(1000)}, "audit": {Match: "true", Stream: "_audit"}})
	g.send(g.line("first", 0, fatal))
	g.close()
	g.open()
	want := []string{"crash first firing"}
	for head := range 3 { // the rest of the head that it was in, and then several steps through sealed ones
		var lines []string
		for i := range 12_000 {
			members := `"msg":"fine"`
			if i%100 == 0 {
				members, want = fatal, append(want, fmt.Sprintf("crash d%d-%d firing", head, i))
			}
			lines = append(lines, g.line(fmt.Sprintf("d%d-%d", head, i), 0, members))
		}
		g.send(lines...)
		testkit.Must(g.db.Compact(t.Context(), store.CompactOptions{}))
		g.wait(time.Second)
	}
	testkit.Must(g.db.Write(t.Context(), store.Batch{Stream: "_audit", IsOwn: true, Lines: []byte(g.line("user", 0, fatal))}))
	g.start()
	g.expect(append(want, "audit user firing")...)
}

func TestNothingIsWrittenWhileNothingChanges(t *testing.T) {
	g := newGateway(t, rules{"warm": warm["warm"], "quiet": {Silent: "1m"}, "rows": {SQL: "SELECT device FROM logs"}, "gateway": {Problems: true}})
	g.send(g.line("a", 0, `"temp":0`))
	g.wait(time.Hour)
	g.wait(time.Hour)
	g.expect("quiet a firing", "warm a firing", "rows a firing")
	before := fmt.Sprint(g.db.Positions(""))
	for range 5 {
		g.wait(time.Hour)
	}
	g.restart(time.Hour)
	if after := fmt.Sprint(g.db.Positions("")); after != before {
		t.Errorf("the positions went from %s to %s", before, after)
	}
}

func TestALargeFleetFitsItsShareAndSurvivesARestart(t *testing.T) {
	const devices = 100_000
	g := newGateway(t, rules{"quiet": {Silent: "1h"}, "warm": warm["warm"]})
	var lines []string
	for i := range devices {
		lines = append(lines, g.line(fmt.Sprintf("sensor-%06d", i), 0, `"temp":-20`))
	}
	g.send(lines...)
	g.restart(time.Minute)
	g.elapsed.Add(int64(time.Hour))
	g.catchUp()
	if status := g.engine.Rules()[0]; status.Firing != devices || len(g.news()) != 60 || g.engine.Problems() != nil {
		t.Errorf("%+v, with the problems %q", status, g.engine.Problems())
	}
	if used := g.db.Memory().Used(memory.Alerts); used == 0 || used > g.db.Memory().Limit(memory.Alerts) {
		t.Errorf("the rules count %d bytes", used)
	}

	g.close()
	files := testkit.Must(filepath.Glob(filepath.Join(g.dir, "alerts", "*")))
	if len(files) != 1 {
		t.Fatalf("the state is in %q", files)
	}
	testkit.Check(t, os.Truncate(files[0], 1000))
	g.maxBytes = 100_000
	g.open()
	g.start()
	problems := strings.Join(g.engine.Problems(), "\n")
	if !strings.Contains(problems, "started afresh") || !strings.Contains(problems, "used up their share of the memory") {
		t.Errorf("with a damaged state and little memory, the problems are %q", problems)
	}
}

func TestATrialSaysWhatTheLiveRulesDid(t *testing.T) {
	g := newGateway(t, nil)
	g.send(g.line("d0", time.Minute, `"msg":"known"`))
	g.configure(rules{"crash": crash["crash"], "warm": warm["warm"], "quiet": {Silent: "15m"}, "new": {NewPattern: true},
		"rows": {SQL: "SELECT device FROM logs WHERE level = 'fatal' AND ts > now() - INTERVAL '5 minutes' GROUP BY 1"}})
	for minute := range 120 {
		members := fmt.Sprintf(`"msg":"known","temp":%d`, -20+minute/20%2*10)
		if minute%50 == 7 {
			members = fatal
		}
		g.send(g.line(fmt.Sprint("d", minute/45), 0, members))
		g.wait(time.Minute)
	}
	live := briefs(g.news())
	for name, spec := range g.rules {
		tried := testkit.Must(g.engine.Try(t.Context(), alert.Trial{Name: name, Spec: spec, Since: epoch, Until: g.Wall(), Limit: 100}))
		want := slices.DeleteFunc(slices.Clone(live), func(e string) bool { return !strings.HasPrefix(e, name) })
		if got := briefs(tried.Events); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("the trial gave %q, and the live rule %q", got, want)
		}
	}
	g.expect()
}

func TestAFullDiskIsReportedAndRepeatsNoAlert(t *testing.T) {
	g := newGateway(t, rules{"gateway": {Problems: true}, "crash": crash["crash"]})
	g.send(g.line("a", 0, fatal))
	testkit.Check(t, os.WriteFile(filepath.Join(g.dir, "core"), make([]byte, store.MinDisk), 0o600))
	testkit.Check(t, g.db.Reconfigure(store.Options{Disk: store.MinDisk}))
	if _, err := g.db.Append(t.Context(), strings.NewReader("hello"), store.AppendOptions{}); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("a write to the full disk gave %v", err)
	}
	g.problems.Store(&[]string{"the disk is full"})
	g.wait(5 * time.Second)
	g.expect("crash a firing", "gateway firing")
}

func fleetLines(g *gateway, devices int, members string) (lines []string) {
	for i := range devices {
		lines = append(lines, g.line(fmt.Sprintf("coldroom-sensor-%06d", i), 0, members))
	}
	return lines
}

func TestAStormThatIsOverLeavesItsMemoryToTheNext(t *testing.T) {
	const devices = 2000
	g := newGateway(t, rules{"cold": {When: "temp < -25"}, "warm": {When: "temp > -15"}})
	g.maxBytes = devices * 180 // for one alert of each device, and not for two
	g.restart(0)
	g.send(fleetLines(g, devices, `"temp":-30`)...)
	g.send(fleetLines(g, devices, `"temp":-20`)...)
	g.send(fleetLines(g, devices, `"temp":0`)...)
	if warm := g.engine.Rules()[1]; warm.Firing != devices || g.engine.Problems() != nil {
		t.Errorf("%+v, with the problems %q", warm, g.engine.Problems())
	}
}

func TestAFullMemoryIsReportedWhileItLasts(t *testing.T) {
	g := newGateway(t, rules{"gateway": {Problems: true}, "warm": {When: "temp > -15", Limit: new(1)}})
	g.maxBytes = 50_000
	g.restart(0)
	g.send(fleetLines(g, 1000, `"temp":0`)...)
	g.problems.Store(new(g.engine.Problems()))
	g.wait(5 * time.Second)
	if news := briefs(g.news()); !slices.Contains(news, "gateway firing") {
		t.Errorf("with the problems %q, the alerts are %q", g.engine.Problems(), news)
	}
	testkit.Must(g.engine.Retire(t.Context(), "coldroom-*"))
	if g.catchUp(); g.engine.Problems() != nil {
		t.Errorf("once the devices are gone, the problems are %q", g.engine.Problems())
	}
}

func TestALargeStateTakesFewBytesForEachDevice(t *testing.T) {
	const devices = 20_000
	g := newGateway(t, rules{"quiet": {Silent: "1h"}})
	g.send(fleetLines(g, devices, `"temp":-20`)...)
	g.restart(0)
	file := testkit.Must(os.Stat(testkit.Must(filepath.Glob(filepath.Join(g.dir, "alerts", "*")))[0]))
	if watched := g.engine.Rules()[0].Watched; watched != devices || file.Size() > 12*devices {
		t.Errorf("%d devices take %d bytes", watched, file.Size())
	}
}

func TestARuleThatCannotFireIsPointedOut(t *testing.T) {
	const isNull, misspelt = "NULL for every record", `no record has the field "tmep", so it is NULL; did you mean "temp"?`
	for _, each := range []struct {
		spec        alert.Spec
		live, tried string
	}{
		{alert.Spec{When: "temp > -15"}, "", ""},
		{alert.Spec{Match: "temp > -15", Where: "type = 'freezer'"}, "", ""},
		{alert.Spec{When: "tmep > -15"}, isNull, misspelt},
		{alert.Spec{Match: "tmep > -15"}, isNull, misspelt},
		{alert.Spec{When: "reading > -15"}, isNull, isNull},
		{alert.Spec{Silent: "1h", Where: "type = 'Freezer'"}, "no record has met its where", "there is no record of that time"},
		{alert.Spec{Match: "true", Stream: "log"}, `"log" has no records; did you mean "logs"?`, `did you mean "logs"?`},
		{alert.Spec{SQL: "SELECT device FROM logs WHERE tmep > -15"}, misspelt, misspelt},
	} {
		g := newGateway(t, rules{"rule": each.spec})
		g.send(g.line("fz", 0, `"type":"freezer","temp":-20,"reading":"-3"`))
		g.wait(time.Minute)
		tried := testkit.Must(g.engine.Try(t.Context(), alert.Trial{Name: "rule", Spec: each.spec, Since: epoch, Until: g.Wall()}))
		for _, pair := range [][2]string{{g.engine.Rules()[0].Doubt, each.live}, {strings.Join(tried.Notes, "\n"), each.tried}} {
			if got, want := pair[0], pair[1]; !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%+v: got %q, want %q", each.spec, got, want)
			}
		}
	}
}

func TestABareReadingIsTheAlertsValue(t *testing.T) {
	g := newGateway(t, rules{"warm": {When: "msg > -15"}, "word": {Match: "msg LIKE '%door%'"}})
	g.send(g.line("probe", 0, `"msg":"-3.5"`), g.line("gate", 0, `"msg":"7 doors"`))
	events := g.expect("warm probe firing", "word gate firing")
	if events[0].Summary != "warm on probe: msg > -15 (msg=-3.5)" || events[1].Values != nil {
		t.Errorf("got %+v", events)
	}
}

func TestASilentFleetTakesNoMoreMemoryAndKeepsItsAlerts(t *testing.T) {
	const devices = 1000
	g := newGateway(t, rules{"quiet": {Silent: "1h", Limit: new(2)}})
	lines := fleetLines(g, devices, `"temp":-20`)
	g.send(lines...)
	before := g.db.Memory().Used(memory.Alerts)
	g.wait(time.Hour)
	g.wait(2 * time.Second)
	if used := g.db.Memory().Used(memory.Alerts); used > before+devices {
		t.Errorf("the rules count %d bytes, and counted %d before", used, before)
	}
	told := g.news()
	if len(told) != 3 || told[2].Grouped != devices-2 {
		t.Fatalf("got %q", briefs(told))
	}
	g.restart(time.Hour)
	g.wrongBy.Store(int64(time.Hour))
	g.catchUp()
	firing, total := g.engine.Firing(t.Context(), alert.Selection{Limit: devices})
	if total != devices || slices.ContainsFunc(firing, func(e event.Event) bool { return !e.StartsAt.Equal(epoch.Add(time.Hour)) }) {
		t.Fatalf("after a restart and a jump of the clock, %d fire, as %+v", total, firing[0])
	}

	// All come back but two of the storm, and one of those is retired.
	grouped := slices.DeleteFunc(firing, func(e event.Event) bool { return e.Device == told[0].Device || e.Device == told[1].Device })
	lost, retired := grouped[0].Device, grouped[1].Device
	testkit.Must(g.engine.Retire(t.Context(), retired))
	g.wait(31 * time.Minute)
	g.send(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, lost) || strings.Contains(line, retired) })...)
	g.wait(time.Minute)
	if news := briefs(g.news()); len(news) != 4 || news[2] != "quiet "+lost+" firing" || news[3] != "quiet resolved" || g.engine.Rules()[0].Firing != 1 {
		t.Errorf("got %q and %+v", news, g.engine.Rules())
	}
}
