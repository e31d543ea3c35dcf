package source_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const fileSettings = "[[sources.file]]\npaths = [%q]\n"

func (g *gateway) append(name, text string) {
	g.Helper()
	file, err := os.OpenFile(g.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	g.must(err)
	g.send(file, text)
	g.must(file.Close())
}

func (g *gateway) rename(from, to string) { g.must(os.Rename(g.path(from), g.path(to))) }

func (g *gateway) read(name string) string {
	text, err := os.ReadFile(g.path(name))
	g.must(err)
	return string(text)
}

var rotations = map[string]func(g *gateway, to string){
	"rename":       func(g *gateway, to string) { g.rename("app.log", to) },
	"copytruncate": func(g *gateway, to string) { g.write(to, g.read("app.log")); g.write("app.log", "") },
}

// Any mix of writing, rotating and restarting must leave each line once.
func TestFollowAcrossRotationsAndRestarts(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, rotate := range rotations {
		for _, glob := range []string{"app.log", "app.log*"} {
			t.Run(name+" "+glob, func(t *testing.T) {
				t.Parallel()
				g, random := newGateway(t), rand.New(rand.NewPCG(uint64(len(name)), uint64(len(glob))))
				var want []string
				write := func(name string) {
					more := numbered(fmt.Sprint("after ", len(want)), 1+random.IntN(300))
					g.append(name, lines(more))
					want = append(want, more...)
				}
				write("app.log")
				g.run(fileSettings, glob)
				for round := range 8 {
					g.holds(want...)
					away := round%2 == 1
					if away {
						g.stop()
					}
					for i := range 1 + round%4/3 { // twice while away, too
						write("app.log")
						old := fmt.Sprint("app.log-", 2*round+i)
						if rotate(g, old); name == "rename" {
							write(old) // its writer has yet to reopen it
						}
						time.Sleep(20 * time.Millisecond) // file times are coarse
					}
					if write("app.log"); away {
						g.run(fileSettings, glob)
					}
				}
				g.holds(want...)
				for _, r := range g.records(0) {
					equal(t, "device", r.Device, "app.log")
				}
			})
		}
	}
}

func TestFollowTrustsAPositionOnlyWithItsHash(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g, sent := newGateway(t), numbered("line", 2000)
	g.write("app.log", lines(sent))
	g.run(fileSettings, "*.log")
	g.holds(sent...)

	g.write("new", lines(sent)+"appended by rsync\n")
	g.rename("new", "app.log")
	sent = append(sent, "appended by rsync")
	g.holds(sent...)

	g.run(fileSettings+"name = 'renamed'", "app.*")
	g.append("app.log", "under new settings\n")
	sent = append(sent, "under new settings")
	g.holds(sent...)
	g.stop()

	changed := slices.Clone(sent)
	changed[1000] = strings.ToUpper(changed[1000])
	g.write("app.log", lines(changed))
	g.run(fileSettings, "*.log")
	g.holds(slices.Concat(sent, changed)...)
	equal(t, "positions", len(g.db.Positions("file/")), 1)
}

func TestFollowKeepsRecordsWhole(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	long := strings.Repeat("x", 600_000)
	const trace = "2027-01-02 10:00:00 ERROR boom\njava.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)"
	g.write("app.log", "\x00\x00\x00\ufefffirst\r\n"+long+"\n"+strings.Repeat("y", 3*parse.MaxRecordBytes)+"\n"+trace+"\n")
	g.write("readings.csv", "device;temp\nm-1;20\n")
	g.run("[[sources.file]]\npaths = ['*.log']\n[[sources.file]]\npaths = ['*.csv']\nformat = 'csv'")
	g.records(4)
	equal(t, "refused", g.status().Refused, 1)
	g.stop()
	g.append("app.log", "last\n")
	g.append("readings.csv", "m-2;21\n")
	g.run("[[sources.file]]\npaths = ['*.log']\n[[sources.file]]\npaths = ['*.csv']\nformat = 'csv'")
	var got []string
	for _, r := range g.records(6) {
		got = append(got, r.Device+" "+strings.TrimPrefix(r.Raw, "\ufeff"))
	}
	slices.Sort(got)
	equal(t, "records", fmt.Sprintf("%.120q", got),
		fmt.Sprintf("%.120q", []string{"app.log " + trace, "app.log first", "app.log last", "app.log " + long, "m-1 m-1;20", "m-2 m-2;21"}))
}

func TestFollowWaitsForALineEndOnlyInAGrowingLog(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := newGateway(t)
	g.write("growing.log", "first\n")
	g.run(fileSettings, "*.log")
	g.holds("first")
	g.stop()
	g.append("growing.log", "half a")
	g.write("saved.log", "one\ntwo")
	g.run(fileSettings, "*.log")
	g.holds("first", "one", "two")
	g.append("growing.log", " line\n")
	g.holds("first", "one", "two", "half a line")
}

func TestFollowFindsNewFoldersAndLeavesOutWhatIsNoLog(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, poll := range []bool{false, true} {
		g := newGateway(t)
		g.run("[[sources.file]]\npaths = ['logs/{device}/*', 'data/*/*']\nexclude = ['*.tmp']\npoll = %t", poll)
		equal(t, "detail", g.status().Detail, "no file matches yet")
		g.write("logs/pump-7/skip.tmp", "excluded\n")
		g.write("logs/pump-7/old.1", "\x1f\x8b\x08 packed\n")
		g.write("logs/pump-7/wtmp", strings.Repeat("\x07\x00\x00\n", 100))
		g.write("logs/pump-7/app.log", "one\n")
		g.write("elsewhere/real", "two\n")
		g.must(os.Symlink(g.path("elsewhere/real"), g.path("logs/pump-7/link")))
		g.holds("one", "two")
		g.append("elsewhere/real", "three\n")
		g.holds("one", "two", "three")
		equal(t, "device", g.records(0)[2].Device, "pump-7")
		g.untilProblem("wtmp: it is not text")
	}
}

func TestFollowReadsADeletedFileToItsEndAndLetsGo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := newGateway(t)
	file, err := os.Create(g.path("app.log"))
	g.must(err)
	g.send(file, "before\n")
	g.run(fileSettings, "*.log")
	g.holds("before")
	g.must(os.Remove(file.Name()))
	g.send(file, "after, with no end")
	g.must(file.Close())
	g.holds("before", "after, with no end")
	g.until("no open file", func(s api.Source) bool { return s.Open == 0 && len(g.db.Positions("file/")) == 0 })
}

func TestFollowBoundsItsFiles(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	for i := range 1030 {
		g.write(fmt.Sprintf("logs/%d", i), "")
	}
	g.run(fileSettings, "logs/*")
	g.untilProblem("more than 1024 files")
	equal(t, "open", g.status().Open, 1024)
}

// The same happens to a follower that the store holds back for two rotations.
func TestAFileBegunAndRotatedBetweenTwoLooks(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.append("app.log", "first\n")
	g.run(fileSettings, "app.log")
	g.holds("first")
	g.rename("app.log", "app.log.1")
	g.append("app.log", "second\n")
	g.rename("app.log.1", "app.log.2")
	g.rename("app.log", "app.log.1")
	g.append("app.log", "third\n")
	g.holds("first", "second", "third")
}

// kill goes on with what the data folder holds after the next sync, as if the process had died then.
func (g *gateway) kill() {
	g.until("a sync", func(api.Source) bool { return g.synced.Load() > 0 })
	g.must(os.CopyFS(g.path("image"), os.DirFS(g.path("data"))))
	g.close()
	g.must(os.RemoveAll(g.path("data")))
	g.rename("image", "data")
	g.open(store.Options{})
}

func TestAFileWithNothingStoredIsFoundAfterRotation(t *testing.T) {
	t.Parallel()
	for name, rotate := range rotations {
		for how, end := range map[string]func(*gateway){"stop": (*gateway).stop, "kill": (*gateway).kill} {
			for _, start := range []string{"", strings.Repeat("x", 512)} { // a block of a line waits for its end
				t.Run(fmt.Sprint(name, " ", how, " ", len(start)), func(t *testing.T) {
					t.Parallel()
					g := newGateway(t)
					g.write("app.log", start)
					g.write("app.log-0", "rotated before it was followed\n")
					g.run(fileSettings, "app.log")
					end(g)
					for i, text := range []string{"first\n", "second\n"} {
						time.Sleep(20 * time.Millisecond) // file times are coarse
						g.append("app.log", text)
						rotate(g, fmt.Sprint("app.log-", i+1))
					}
					g.append("app-2.log", "of another program\n")
					g.append("app.log", "third\n")
					for range 2 {
						g.run(fileSettings, "app.log")
						g.holds(start+"first", "second", "third")
						g.stop()
					}
				})
			}
		}
	}
}

func TestAFileCopiedAndTruncatedBeforeItsFirstRecord(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.write("app.log", strings.Repeat("x", 512)) // a block of a line, which waits for its end
	g.write("witness.log", "seen\n")
	g.run(fileSettings, "*.log")
	g.holds("seen")
	g.write("app.log.1", g.read("app.log")+"\n")
	g.write("app.log", "second\n")
	g.holds("seen", strings.Repeat("x", 512), "second")
}
