package cli_test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"edgelog/internal/testkit"

	"golang.org/x/sys/unix"
)

// onTerminal runs a command with its output on a new pseudo-terminal, and returns what the screen was sent.
func (s *site) onTerminal(args ...string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testkit.Need(s, "a pseudo-terminal", err)
	defer func() { _ = screen.Close() }()
	s.must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	s.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	s.must(err)
	p := s.command(args...)
	p.Stdout, p.Stderr, p.Env = terminal, terminal, append(p.Env, "TERM=xterm", "NO_COLOR=")
	p.start()
	_ = terminal.Close()
	shown, _ := io.ReadAll(screen) // it ends with an error when the command does
	_ = p.Wait()
	return string(shown)
}

func TestRecordsCannotDriveATerminal(t *testing.T) {
	const hostile, inJSON = "EVIL\x1b]0;x\a\u009b2J\b", `EVIL\u001b]0;x\u0007\u009b2J\b`
	s := newSite(t)
	s.env = []string{"EDGELOG_CONFIG=" + s.save("edgelog.toml", "[streams.logs.history]\nkey = 'device'\n[[views.all.fields]]\nfield = 'msg'\n")}
	file := s.save(hostile+".log", strings.ReplaceAll(`{"device":"X","type":"X","module":"X","msg":"X","X":"X","before":{"X":"X"},"after":{"X":1}}`, "X", inJSON)+"\n{"+hostile+"\n")
	ours := regexp.MustCompile("\x1b\\[(\\d+m|K)|\r\n|\r|\n|\t")
	commands := [][]string{{"ingest", file}, {"ingest", file + ".missing"}, {"query", "--since", hostile}, {"query", "--stream", hostile},
		{"sql", "SELECT " + hostile}, {"sql", "DESCRIBE logs"}, {"query", "-A", "1", "EVIL"}, {"query", "--collapse", "1m"}, {"query", "-o", "raw"},
		{"sql", `SELECT ts, device, 1 AS "` + hostile + `" FROM logs`, "--plot"}}
	for _, format := range []string{"text", "json", "csv"} {
		commands = append(commands, []string{"query", "-o", format}, []string{"query", "--view", "all", "-o", format},
			[]string{"history", hostile, "-o", format}, []string{"sql", "SELECT * FROM logs", "-o", strings.Replace(format, "text", "table", 1)})
		if format != "csv" {
			commands = append(commands, []string{"devices", "-o", format}, []string{"patterns", "-o", format}, []string{"usage", "-o", format})
		}
	}
	for _, args := range commands {
		shown := []string{s.onTerminal(args...)}
		if args[len(args)-1] != "raw" { // as over ssh, where the terminal is behind a pipe
			p := s.command(args...).start()
			_ = p.Wait()
			shown = append(shown, p.out.String()+p.err.String())
		}
		for i, text := range shown {
			if !strings.Contains(text, "EVIL") || strings.ContainsAny(ours.ReplaceAllString(text, ""), "\x1b\a\u009b\b") {
				t.Errorf("%q (piped: %t) showed %.300q", args, i > 0, text)
			}
		}
	}
}
