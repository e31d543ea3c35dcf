package reliability

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

// hangTime only keeps a broken test from running for ever.
const hangTime = 3 * time.Minute

var programDir string

func TestMain(m *testing.M) {
	testkit.RunTogether(4)
	code := m.Run()
	if programDir != "" {
		_ = os.RemoveAll(programDir)
	}
	os.Exit(code)
}

// program builds edgelog as it is shipped.
var program = sync.OnceValues(func() (path string, err error) {
	if programDir, err = os.MkdirTemp("", "edgelog-reliability-"); err != nil {
		return "", err
	}
	path = filepath.Join(programDir, "edgelog")
	return path, run("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "edgelog")
})

func run(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", name, args, err, output)
	}
	return nil
}

// A volume is an ext4 image of the test's own, on a loop device.
type volume struct {
	t          *testing.T
	image, dir string
	mounted    bool
}

func newVolume(t *testing.T) *volume {
	scratch := t.TempDir()
	v := &volume{t: t, image: filepath.Join(scratch, "image"), dir: filepath.Join(scratch, "mount")}
	testkit.Check(t, os.Mkdir(v.dir, 0o700))
	t.Cleanup(v.unmount)
	testkit.Need(t, "mkfs.ext4", v.format())
	testkit.Need(t, "root and a loop device", v.mount("defaults"))
	return v
}

func (v *volume) format() error {
	v.unmount()
	_ = os.Remove(v.image)
	return run("mkfs.ext4", "-q", "-b4096", "-m0", "-N2048", "-Elazy_itable_init=0,lazy_journal_init=0", v.image, "64M")
}

func (v *volume) mount(options string) error {
	err := run("mount", "-o", "loop,"+options, v.image, v.dir) // the device goes with the mount
	v.mounted = err == nil
	return err
}

func (v *volume) unmount() {
	if v.mounted {
		// A process that another test is starting holds this one's descriptors for a moment.
		testkit.Eventually(v.t, "the volume to be free", func() bool { return run("umount", v.dir) == nil })
	}
	v.mounted = false
}

// cutPower keeps only what has reached the device. No process may be using the volume.
func (v *volume) cutPower() {
	testkit.Check(v.t, run("cp", "--sparse=always", v.image, v.image+".cut"))
	v.unmount()
	testkit.Check(v.t, os.Rename(v.image+".cut", v.image))
}

func (v *volume) path(names ...string) string {
	return filepath.Join(v.dir, "data", filepath.Join(names...))
}

// token lets the tests delete and name tiers through the port.
const token = "test"

// A site runs edgelog on one data folder.
type site struct {
	t            *testing.T
	data, config string
	under        []string // a program that runs edgelog
	env          []string
}

func (s site) command(args ...string) *exec.Cmd {
	path, err := program()
	testkit.Check(s.t, err)
	args = slices.Concat(s.under, []string{path}, args)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append([]string{"EDGELOG_DATA=" + s.data, "EDGELOG_CONFIG=" + cmp.Or(s.config, os.DevNull), "TZ=UTC", "EDGELOG_TOKEN=" + token}, s.env...)
	return cmd
}

// exits runs a command to its end, and returns its standard output and error.
func (s site) exits(code int, input string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, diagnostics bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &diagnostics
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%q: %v; want exit code %d\n%.500s%s", args, err, code, &out, &diagnostics)
	}
	return out.String(), diagnostics.String()
}

// A service is a running serve.
type service struct {
	t      *testing.T
	cmd    *exec.Cmd
	client http.Client
	kill   func()

	log testkit.Buffer
}

func (s site) launch(args ...string) *service {
	p := &service{t: s.t, cmd: s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	p.client = http.Client{Timeout: hangTime, Transport: new(http.Transport)}
	p.cmd.Stderr, p.cmd.SysProcAttr = &p.log, &syscall.SysProcAttr{Setpgid: true}
	testkit.Check(s.t, p.cmd.Start())
	p.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		_ = p.cmd.Wait()
		p.client.CloseIdleConnections()
	})
	s.t.Cleanup(p.kill)
	return p
}

func (s site) serve(args ...string) *service {
	p := s.launch(args...)
	testkit.Eventually(s.t, "serve to start", func() bool {
		if strings.Contains(p.log.String(), "edgelog: ") && !strings.Contains(p.log.String(), "edgelog: warning") {
			s.t.Fatalf("serve does not start:\n%s", p.log.String())
		}
		return p.url() != ""
	})
	return p
}

var servingAt = regexp.MustCompile(`url=(http://127.0.0.1:\d+)`)

func (p *service) url() string {
	if match := servingAt.FindStringSubmatch(p.log.String()); match != nil {
		return match[1]
	}
	return ""
}

// A refusal is a reply other than 200.
type refusal struct {
	code             int
	retryAfter, text string
}

func (r *refusal) Error() string { return fmt.Sprint(r.code, " ", r.text) }

func (p *service) call(method, route, body string) ([]byte, error) {
	request, err := http.NewRequest(method, p.url()+"/api/v1/"+route, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = &refusal{response.StatusCode, response.Header.Get("Retry-After"), string(reply)}
	}
	return reply, err
}

func (p *service) post(route, body string) error {
	_, err := p.call(http.MethodPost, route, body)
	return err
}

// ingest keeps the ledger true.
func (p *service) ingest(sent *ledger, stream string, count int) error {
	b := sent.issue(count)
	err := p.post("ingest?stream="+stream, b.body())
	if err == nil {
		sent.set(b, kept)
	}
	return err
}

func (p *service) status() (status api.Status) {
	reply, err := p.call(http.MethodGet, "status", "")
	testkit.Check(p.t, errors.Join(err, json.Unmarshal(reply, &status)))
	return status
}

// all gives every record, through serve if that is running. The answer must be whole.
func (s site) all() []string {
	s.t.Helper()
	out, _ := s.exits(0, "", "query", "--limit", "0", "-o", "raw")
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
}
