package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// hangTime only keeps a broken test from running for ever.
const hangTime = 2 * time.Minute

// A site runs edgelog processes on one data folder.
type site struct {
	*testing.T
	data    string
	dir     string // to run in
	program string
	env     []string
	user    *syscall.Credential
	longest time.Duration // that a process may run, if that is more than hangTime
}

func newSite(t *testing.T) *site {
	return &site{T: t, data: filepath.Join(t.TempDir(), "data"), program: "edgelog"}
}

type process struct {
	*exec.Cmd
	site     *site
	out, err testkit.Buffer
}

func (s *site) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), max(hangTime, s.longest))
	p := &process{Cmd: exec.CommandContext(ctx, s.program, args...), site: s}
	p.Env = append(append(os.Environ(), "EDGELOG_DATA="+s.data), s.env...)
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.out, &p.err
	p.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	s.Cleanup(func() {
		cancel()
		_ = p.Wait()
	})
	return p
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (p *process) start() *process {
	p.site.must(p.Start())
	return p
}

// exits waits for the process, and returns its standard output.
func (p *process) exits(code int) string {
	p.site.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.site.Fatalf("%q: %v; want exit code %d\n%s", p.Args[1:], err, code, p.err.String())
	}
	return p.out.String()
}

func (p *process) signal(signal os.Signal) { p.site.must(p.Process.Signal(signal)) }

func (p *process) stop() {
	p.site.Helper()
	p.signal(syscall.SIGTERM)
	p.exits(0)
}

// says waits for standard error to match, and returns the match.
func (p *process) says(pattern string) (match string) {
	p.site.Helper()
	p.site.eventually(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(p.err.String())
		return match != ""
	})
	return match
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	testkit.Eventually(s, what, holds)
}

func (s *site) run(args ...string) string {
	s.Helper()
	return s.command(args...).start().exits(0)
}

func (s *site) ingest(text string, args ...string) *process {
	p := s.command(append([]string{"ingest"}, args...)...)
	p.Stdin = strings.NewReader(text)
	return p.start()
}

// follow starts an ingest from a pipe, as after 'journalctl -f', and waits until it has the folder.
func (s *site) follow(firstLine string) (*process, io.WriteCloser) {
	p := s.command("ingest")
	pipe, err := p.StdinPipe()
	s.must(err)
	p.start()
	s.write(pipe, firstLine)
	s.eventually("the socket", func() bool {
		_, err := os.Stat(filepath.Join(s.data, "socket"))
		return err == nil
	})
	return p, pipe
}

func (s *site) write(w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	s.must(err)
}

func (s *site) serve(args ...string) (p *process, url string) {
	s.Helper()
	p = s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...).start()
	return p, p.says(`http://127.0.0.1:\d+`)
}

// all gives every record as it was sent, oldest first.
func (s *site) all(args ...string) string {
	s.Helper()
	return s.run(append([]string{"query", "-o", "raw", "--forward", "--limit", "0"}, args...)...)
}

func (s *site) sameLines(got, want string) {
	s.Helper()
	if got != want {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		at = strings.LastIndexByte(got[:at], '\n') + 1
		s.Fatalf("got %d lines, want %d; the first to differ:\ngot  %.300q\nwant %.300q",
			strings.Count(got, "\n"), strings.Count(want, "\n"), got[at:], want[at:])
	}
}

// numbered gives lines that only an idempotency key can tell from repeats.
func numbered(label string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "%s line %d, which has no stamp and no sequence number\n", label, i)
	}
	return lines.String()
}
