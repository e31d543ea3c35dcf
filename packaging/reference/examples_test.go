package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
	"github.com/spf13/cobra"

	"edgelog/cli"
	"edgelog/internal/testkit"
)

// An example is a command line from the manual or the help, less the word edgelog.
type example struct {
	where   string
	args    []string
	mention bool // it is in a sentence, and may leave arguments out
}

var (
	// An invocation starts a line, a pipe or a substitution, perhaps after a prompt, variables or sudo.
	invocation = regexp.MustCompile(`(?m)(?:^\s*(?:\$ )?|[|;&(] *)(?:sudo |[A-Z_]+=\S+ )*(?:\./)?edgelog ((?:[^|;&<>)#"'\\\n]|\\[\s\S]|"[^"]*"|'[^']*')*)`)
	shellWord  = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+`)
	quoted     = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

func examples(t *testing.T) (all []example) {
	add := func(where, text string, mention bool) {
		for _, line := range invocation.FindAllStringSubmatch(text, -1) {
			args := shellWord.FindAllString(strings.ReplaceAll(line[1], "\\\n", " "), -1)
			for i := range args {
				args[i] = quoted.ReplaceAllString(args[i], "$1$2")
			}
			all = append(all, example{where, args, mention})
		}
	}
	for _, page := range manual() {
		for _, block := range nodes(t, page, blackfriday.CodeBlock) {
			add(page, string(block.Literal), false)
		}
		for _, span := range nodes(t, page, blackfriday.Code) {
			add(page, string(span.Literal), true)
		}
	}
	for _, cmd := range commands(cli.Root()) {
		add(cmd.CommandPath()+" --help", cmd.Example, false)
		for _, mention := range regexp.MustCompile(`'(edgelog [^']*)'`).FindAllStringSubmatch(cmd.Long+cmd.LocalFlags().FlagUsages(), -1) {
			add(cmd.CommandPath()+" --help", mention[1], true)
		}
	}
	if len(all) < 100 {
		t.Fatalf("found only %d examples", len(all))
	}
	return all
}

func (e example) parse() (*cobra.Command, error) {
	cmd, args, err := cli.Root().Find(e.args)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(args); err != nil || e.mention {
		return cmd, err
	}
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return nil, err
	}
	return cmd, cmd.ValidateArgs(cmd.Flags().Args())
}

func TestExamplesParse(t *testing.T) {
	for _, e := range examples(t) {
		if _, err := e.parse(); err != nil {
			t.Errorf("%s: %q: %v", e.where, e.args, err)
		}
	}
}

// needsOnlyData reports whether the example just reads a local folder, and ends by itself.
func (e example) needsOnlyData() bool {
	cmd, err := e.parse()
	if err != nil || e.mention || slices.ContainsFunc([]string{"server", "cold", "gateway", "data", "config", "against", "cursor", "repair"}, cmd.Flags().Changed) {
		return false
	}
	if cmd.Name() == "plan" {
		return cmd.Flags().NArg() == 0
	}
	return slices.Contains(strings.Fields("query patterns sql devices history views status usage check warm show version help"), cmd.Name())
}

func TestExamplesRunOnTheDemo(t *testing.T) {
	testkit.Slow(t)
	if testing.Short() {
		t.Skip("it loads the demo")
	}
	scratch := startDemo(t)
	settings := filepath.Join(scratch, "edgelog.toml")
	ran := map[string]bool{}
	for _, e := range examples(t) {
		line := strings.Join(e.args, " ")
		if ran[line] || !e.needsOnlyData() || strings.HasSuffix(e.where, "recipes.md") { // cli's tests run those, on data of their own
			continue
		}
		if i := slices.Index(e.args, "--view"); i >= 0 && !strings.Contains(read(t, settings), "[views."+e.args[i+1]+"]") {
			continue
		}
		ran[line] = true
		cmd := exec.CommandContext(t.Context(), "edgelog", e.args...)
		cmd.Env = append(os.Environ(), "EDGELOG_DATA="+filepath.Join(scratch, "data"), "EDGELOG_CONFIG="+settings)
		var complaint strings.Builder
		cmd.Dir, cmd.Stderr = t.TempDir(), &complaint
		if err := cmd.Run(); err != nil {
			t.Errorf("%s: edgelog %s: %v\n%s", e.where, line, err, &complaint)
		}
	}
	if t.Logf("ran %d", len(ran)); len(ran) < 30 {
		t.Error("that is too few")
	}
}

// startDemo gives the folder of a demo that is serving.
func startDemo(t *testing.T) string {
	temp := t.TempDir()
	demo := exec.Command("edgelog", "demo")
	demo.Env = append(os.Environ(), "TMPDIR="+temp)
	out, err := demo.StdoutPipe()
	testkit.Check(t, err)
	testkit.Check(t, demo.Start())
	t.Cleanup(func() {
		_ = demo.Process.Signal(os.Interrupt)
		_ = demo.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if settings, ok := strings.CutPrefix(lines.Text(), "The views are in "); ok {
			return filepath.Dir(settings)
		}
	}
	t.Fatal("the demo did not come to serve")
	return ""
}
