// Package sourcetest gives tests what talks to a gateway: real programs on loopback, and certificates.
package sourcetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Program finds a program, or skips the test. With CI=true it fails it instead.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, place := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must test with %s: install it", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Run runs a program to its end, with input as its standard input.
func Run(t testing.TB, input, name string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Program(t, name), args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
}

// Start runs a program until the function that it returns is called, or the test ends.
func Start(t testing.TB, name string, args ...string) (stop func()) {
	t.Helper()
	cmd, output := exec.Command(Program(t, name), args...), new(strings.Builder)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("%s said:\n%s", name, output)
		}
	})
	return stop
}

// Eventually waits for something to hold. Its limit only keeps a broken test from running for ever.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// FreePort returns a TCP port that was free a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// A Mosquitto is a broker.
type Mosquitto struct {
	Port string
	Stop func()

	t        testing.TB
	settings string
}

// StartMosquitto starts a broker that has the default settings but for the given lines, and that
// keeps its sessions across a Stop.
func StartMosquitto(t testing.TB, lines ...string) *Mosquitto {
	t.Helper()
	folder := t.TempDir()
	m := &Mosquitto{Port: FreePort(t), t: t, settings: filepath.Join(folder, "mosquitto.conf")}
	me, err := user.Current()
	if err == nil {
		err = os.WriteFile(m.settings, fmt.Appendf(nil, "user %s\npersistence true\npersistence_location %s/\nlistener %s 127.0.0.1\nallow_anonymous true\n%s\n",
			me.Username, folder, m.Port, strings.Join(lines, "\n")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	m.Start()
	return m
}

// Start starts the broker again.
func (m *Mosquitto) Start() {
	m.t.Helper()
	m.Stop = Start(m.t, "mosquitto", "-c", m.settings)
	Eventually(m.t, "Mosquitto", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+m.Port)
		return err == nil && conn.Close() == nil
	})
}

// Publish sends one message at QoS 1.
func (m *Mosquitto) Publish(topic, payload string, args ...string) {
	m.t.Helper()
	m.publish(topic, payload, append(args, "-s"))
}

// PublishLines sends each line as a message at QoS 1.
func (m *Mosquitto) PublishLines(topic, lines string) {
	m.t.Helper()
	m.publish(topic, lines, []string{"-l"})
}

func (m *Mosquitto) publish(topic, input string, args []string) {
	m.t.Helper()
	Run(m.t, input, "mosquitto_pub", append([]string{"-h", "127.0.0.1", "-p", m.Port, "-q", "1", "-t", topic}, args...)...)
}
