package source_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/store/record"
)

const journalSettings = "[[sources.journal]]\ndirectory = 'journal'\n"

func newJournalGateway(t *testing.T) *gateway {
	t.Parallel()
	testkit.Program(t, "journalctl")
	g := newGateway(t)
	g.must(os.Mkdir(g.path("journal"), 0o700))
	return g
}

// entry is in the journal's export format. Its message is "BOOT.SECOND", unless it has another.
func entry(boot, second int, fields ...string) string {
	if !slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, "MESSAGE") }) {
		fields = append(fields, fmt.Sprintf("MESSAGE=%d.%d", boot, second))
	}
	return fmt.Sprintf("__REALTIME_TIMESTAMP=%d000000\n__MONOTONIC_TIMESTAMP=%d000000\n_BOOT_ID=%032x\n_HOSTNAME=gw\n%s\n\n",
		1750000000+1000*boot+second, second, boot, strings.Join(fields, "\n"))
}

// journal appends entries to a real journal file.
func (g *gateway) journal(file string, entries ...string) {
	g.Helper()
	testkit.Run(g, strings.Join(entries, ""), "/lib/systemd/systemd-journal-remote", "--output", g.path("journal/"+file+".journal"), "-")
}

// hasMessages waits for them, and compares them in order of time.
func (g *gateway) hasMessages(want string) {
	g.Helper()
	var got []string
	for _, r := range g.records(len(strings.Fields(want))) {
		got = append(got, r.Msg)
	}
	equal(g, "messages", strings.Join(got, " "), want)
}

func TestJournalEntriesAreWhole(t *testing.T) {
	g, long := newJournalGateway(t), strings.Repeat("long ", 20_000)+"end"
	g.journal("a",
		entry(1, 1, "PRIORITY=3", "SYSLOG_IDENTIFIER=modbus", "MESSAGE=bus is slow"),
		entry(1, 2, "MESSAGE="+long),
		entry(1, 3, "MESSAGE="+strings.Repeat("x", 2<<20)),
		entry(1, 4, "MESSAGE\n\x05\x00\x00\x00\x00\x00\x00\x00bell\x07"))
	g.run(journalSettings)
	got := g.records(3)
	equal(t, "parts", fmt.Sprint(got[0].Time().Unix(), " ", got[0].Device, " ", got[0].Module, " ", got[0].Msg), "1750001001 gw modbus bus is slow")
	equal(t, "level", got[0].Level, record.Error)
	equal(t, "the long message is whole", got[1].Msg == long, true)
	equal(t, "a message of bytes", got[2].Msg, "bell\x07")
	equal(t, "refused", g.status().Refused, 1)
}

func TestJournalGoesOnFromItsCursor(t *testing.T) {
	g := newJournalGateway(t)
	g.journal("a", entry(1, 1), entry(1, 2))
	g.run(journalSettings)
	g.journal("a", entry(1, 3))
	g.hasMessages("1.1 1.2 1.3")

	g.stop()
	g.journal("a", entry(1, 4))
	g.journal("b", entry(2, 1))
	g.run(journalSettings)
	g.hasMessages("1.1 1.2 1.3 1.4 2.1")
	equal(t, "warning", g.status().Warning, "")
}

func TestJournalThatLostTheCursorsEntry(t *testing.T) {
	g := newJournalGateway(t)
	g.journal("synced", entry(1, 1))
	g.journal("unsynced", entry(1, 2), entry(2, 1))
	g.run(journalSettings)
	g.hasMessages("1.1 1.2 2.1")

	g.stop() // a power cut
	g.must(os.Remove(g.path("journal/unsynced.journal")))
	g.journal("next", entry(3, 1))
	g.run(journalSettings)
	g.hasMessages("1.1 1.2 2.1 3.1")
	equal(t, "warned", strings.Contains(g.status().Warning, "no longer has"), true)

	g.stop() // a reboot with the journal in memory, and the clock set back
	g.must(os.Remove(g.path("journal/synced.journal")))
	g.must(os.Remove(g.path("journal/next.journal")))
	g.journal("anew", strings.Replace(entry(4, 1), "=1750", "=1740", 1))
	g.run(journalSettings)
	g.hasMessages("4.1 1.1 1.2 2.1 3.1")
}

func TestJournalFiltersAndStartsAtTheEnd(t *testing.T) {
	const settings = journalSettings + "start = 'latest'\nunits = ['pump.service']\nmatches = ['PRIORITY=3']"
	g, wanted := newJournalGateway(t), []string{"_SYSTEMD_UNIT=pump.service", "PRIORITY=3"}
	g.journal("a", entry(1, 1, wanted...), entry(1, 2))
	g.run(settings)
	g.stop()
	g.journal("a", entry(1, 3, wanted...), entry(1, 4, wanted[0]), entry(1, 5, wanted[1]), entry(1, 6, wanted...))
	g.run(settings)
	g.hasMessages("1.3 1.6")
}

func TestJournalSaysWhyItCannotRead(t *testing.T) {
	g := newJournalGateway(t)
	g.apply("[[sources.journal]]\ndirectory = 'missing'")
	g.untilProblem("No such file or directory")
}

func TestJournalThatIsEmptyIsAProblem(t *testing.T) {
	g := newJournalGateway(t)
	g.apply(journalSettings)
	g.untilProblem("the journal has no entries")
}
