package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"edgelog/cli"
	"edgelog/internal/testkit"
)

// TestMain puts this test binary on PATH as "edgelog", so that tests run real processes.
func TestMain(m *testing.M) {
	testscript.Main(hermetic{m}, map[string]func(){"edgelog": func() { os.Exit(cli.Main()) }})
}

// hermetic keeps the developer's own settings out of the tests.
type hermetic struct{ *testing.M }

func (m hermetic) Run() int {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "EDGELOG_") && !strings.HasPrefix(name, "EDGELOG_TEST_") && name != "EDGELOG_LONG" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("EDGELOG_CONFIG", os.DevNull)
	testkit.RunTogether(4)
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EDGELOG_CONFIG", os.DevNull)
			env.Setenv("EDGELOG_DATA", "data")
			env.Setenv("TZ", "UTC")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cursor": cursor, "eventually": eventually, "capture": capture},
	})
}

// eventually PATTERN PROGRAM ARGS... runs the program until its standard output matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(time.Minute); ts.Exec(args[1], args[2:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")); {
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %s", pattern)
		}
	}
}

// exits CODE PROGRAM ARGS... is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d; want %s", code, args[0])
	}
}

// capture NAME sets that variable to the last command's standard output, without the white space around it.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// cursor sets $CURSOR to the one that the last command ended with.
func cursor(ts *testscript.TestScript, _ bool, _ []string) {
	_, next, ok := strings.Cut(ts.ReadFile("stderr"), "--cursor ")
	if !ok {
		ts.Fatalf("no cursor was printed")
	}
	ts.Setenv("CURSOR", strings.TrimSpace(next))
}
