package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

func TestTwentyCommandsAtOnce(t *testing.T) {
	s := newSite(t)
	s.data = filepath.Join(s.data, strings.Repeat("too long for a socket's address ", 4))
	seed := numbered("seed", 5000)
	s.ingest(seed, "--device", "seed").exits(0)
	var queries, others []*process
	for i := range 5 {
		device := fmt.Sprint("writer-", i)
		queries = append(queries, s.command("query", "--device", "seed", "-o", "raw", "--forward", "--limit", "0").start())
		others = append(others, s.ingest(numbered(device, 20_000), "--device", device),
			s.command([]string{"status", "devices"}[i%2]).start(), s.command([]string{"compact", "check"}[i%2]).start())
	}
	for _, query := range queries {
		s.sameLines(query.exits(0), seed)
	}
	for _, other := range others {
		other.exits(0)
	}
	for i := range 5 {
		device := fmt.Sprint("writer-", i)
		s.sameLines(s.all("--device", device), numbered(device, 20_000))
	}
	s.run("check")
}

func TestEndlessIngestBlocksNobody(t *testing.T) {
	testkit.Slow(t)
	s := newSite(t)
	follower, pipe := s.follow("one\n")
	s.eventually("the first line", func() bool { return s.all() == "one\n" })
	socket, err := os.Stat(filepath.Join(s.data, "socket"))
	if err != nil || socket.Mode().Perm()&0o007 != 0 {
		t.Errorf("the socket is open to others: %v, %v", socket, err)
	}

	service, _ := s.serve()
	s.write(pipe, "two\n")
	s.eventually("the second line", func() bool { return s.all() == "one\ntwo\n" })
	second := s.command("serve", "--listen", "127.0.0.1:0").start()
	second.exits(1)
	second.says("already running")

	service.stop()
	s.write(pipe, "three\n")
	s.must(pipe.Close())
	follower.exits(0)
	follower.says("Stored 3 records.\n")
	s.sameLines(s.all(), "one\ntwo\nthree\n")
}

func TestInterruptedIngestKeepsItsWholeLines(t *testing.T) {
	s := newSite(t)
	follower, _ := s.follow("one\nhalf a li")
	follower.signal(os.Interrupt)
	follower.exits(3)
	s.sameLines(s.all(), "one\n")
}

// stall starts a query of the seed, and stops reading it, as a pager does. finish reads the rest.
func (s *site) stall() (query *process, finish func(code int) string) {
	query = s.command("query", "--device", "seed", "-o", "raw", "--forward", "--limit", "0")
	query.Stdout = nil
	pipe, err := query.StdoutPipe()
	s.must(err)
	query.start()
	pager := bufio.NewReader(pipe)
	_, err = pager.Peek(1)
	s.must(err)
	return query, func(code int) string {
		text, err := io.ReadAll(pager)
		s.must(err)
		query.exits(code)
		return string(text)
	}
}

func TestStalledQueryBlocksNobody(t *testing.T) {
	s := newSite(t)
	seed := numbered("seed", 30_000)
	s.ingest(seed, "--device", "seed").exits(0)
	_, finish := s.stall()
	s.ingest("while stalled\n").exits(0)
	s.run("compact")
	service, _ := s.serve()
	s.sameLines(s.all("--device", "stdin"), "while stalled\n")
	s.sameLines(finish(0), seed)
	service.stop()
}

func TestHolderLeavesWithoutBreakingOthers(t *testing.T) {
	testkit.Slow(t)
	s := newSite(t)
	seed := numbered("seed", 30_000)
	s.ingest(seed, "--device", "seed").exits(0)
	holder, pipe := s.follow("one\n")
	_, finish := s.stall()
	s.must(pipe.Close())
	holder.exits(0)
	s.sameLines(finish(0), seed)
}

func TestResumedQueryStillNamesItsGaps(t *testing.T) {
	s := newSite(t)
	usb := t.TempDir()
	s.ingest(`{"ts":"2025-03-01T10:00:00Z","device":"seed"}`).exits(0)
	s.run("flush", "--cold", "file://"+usb)
	s.must(errors.Join(os.RemoveAll(usb), os.RemoveAll(filepath.Join(s.data, "cache"))))
	seed := numbered("seed", 30_000)
	s.ingest(seed, "--device", "seed").exits(0)

	query, finish := s.stall() // it is past the cold records when serve cuts it off
	service, _ := s.serve()
	s.sameLines(finish(3), seed)
	query.says("incomplete: .*2025-03-01")
	service.stop()
}

func TestSuspendedHolderLetsGo(t *testing.T) {
	s := newSite(t)
	seed := numbered("seed", 30_000)
	s.ingest(seed, "--device", "seed").exits(0)
	query, finish := s.stall()
	query.signal(syscall.SIGTSTP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(query.Process.Pid, &status, syscall.WUNTRACED, nil)
	s.must(err)
	s.ingest("while suspended\n").exits(0)
	query.signal(syscall.SIGCONT)
	s.sameLines(finish(0), seed)
}

const nobody = 65534

// newServiceSite gives one data folder to root and to a user with no privileges.
func newServiceSite(t *testing.T) (root, service *site) {
	if os.Geteuid() != 0 {
		testkit.Need(t, "root, to act as both sudo and the service's user", os.ErrPermission)
	}
	root = newSite(t)
	home, err := os.MkdirTemp("", "edgelog") // unlike the test's own folders, the service can enter it
	root.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	root.must(os.Chown(home, nobody, nobody))
	root.data = filepath.Join(home, "data")

	path, err := exec.LookPath("edgelog")
	root.must(err)
	program, err := os.ReadFile(path)
	root.must(err)
	service = &site{T: t, data: root.data, program: filepath.Join(home, "edgelog"), user: &syscall.Credential{Uid: nobody, Gid: nobody}}
	root.must(os.WriteFile(service.program, program, 0o755))
	return root, service
}

func TestSudoLeavesTheServiceItsFolder(t *testing.T) {
	root, service := newServiceSite(t)
	root.ingest("one\n").exits(0)
	root.run("compact")
	follower, pipe := root.follow("two\n")
	root.eventually("the second line", func() bool { return service.all() == "one\ntwo\n" })
	serving, _ := service.serve()
	root.write(pipe, "three\n")
	root.must(pipe.Close())
	follower.exits(0)
	service.run("compact")
	root.sameLines(service.all(), "one\ntwo\nthree\n")
	serving.stop()

	root.must(filepath.Walk(root.data, func(path string, info fs.FileInfo, err error) error {
		if err == nil && (info.Sys().(*syscall.Stat_t).Uid != nobody || info.Mode().Perm()&0o007 != 0) {
			t.Errorf("%s is not private to the service: %v", path, info.Mode())
		}
		return err
	}))
}

func TestPermissionErrorsNameANextStep(t *testing.T) {
	root, service := newServiceSite(t)
	says := func(want string, args ...string) {
		t.Helper()
		p := service.command(args...).start()
		p.says("permission denied(; |\n).*" + want)
		_ = p.Wait()
	}
	shut := filepath.Join(filepath.Dir(root.data), "shut")
	root.must(os.Mkdir(shut, 0o700))
	service.ingest("one\n").exits(0)
	says("chmod", "ingest", shut+"/app.log")
	says("chmod", "query", "--config", shut+"/edgelog.toml")
	says("chmod", "flush", "--cold", "file://"+shut+"/usb")
	root.must(os.Chown(filepath.Join(root.data, "lock"), 0, 0))
	says("sudo chown -R 65534", "query")
}
