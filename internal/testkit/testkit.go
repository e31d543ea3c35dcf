// Package testkit has what the tests of many packages need: checks of errors, waiting with a deadline,
// real programs on loopback, and certificates.
package testkit

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Need skips a test if err says that it lacks something. With CI=true it fails the test instead.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("this test needs %s: %v", what, err)
	}
}

// Program finds a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	Need(t, name, err)
	return path
}

// Edgelog builds the real program, for figures to which a test binary's own libraries would add.
func Edgelog(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "edgelog")
	Run(t, "", "go", "build", "-o", path, "edgelog")
	return path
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
		stop()
		if t.Failed() {
			t.Logf("%s said:\n%s", name, output)
		}
	})
	return stop
}

// Eventually waits for something to hold. Its limit only keeps a broken test from running for ever.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// RunTogether is for the TestMain of a package whose tests mostly wait. It lets n parallel tests run at once,
// where the default is one for each processor. A -parallel flag still overrides it.
func RunTogether(n int) {
	if err := flag.Set("test.parallel", strconv.Itoa(n)); err != nil {
		panic(err)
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
