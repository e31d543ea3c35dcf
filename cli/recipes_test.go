package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// A recipe is a command, whose quotes may span lines, and then what it prints.
var recipe = regexp.MustCompile("(?s)```console\n\\$ ((?:[^\"\n]|\"[^\"]*\")*)\n(.*?)```")

// TestRecipes runs docs/reference/recipes.md, with its day moved to today.
func TestRecipes(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "2026-12-29", time.Now().UTC().Format(time.DateOnly))
	}
	data := t.TempDir()
	run := func(command, input string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Env, cmd.Stdin = append(os.Environ(), "EDGELOG_DATA="+data, "TZ=UTC"), strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		return string(out)
	}
	run("edgelog ingest", read("testdata/recipes.jsonl"))
	page := read("../docs/reference/recipes.md")
	recipes := recipe.FindAllStringSubmatch(page, -1)
	if len(recipes) == 0 || len(recipes) != strings.Count(page, "\n$ ") {
		t.Fatalf("found %d recipes, which is not all on the page", len(recipes))
	}
	for _, r := range recipes {
		if got := run(r[1], ""); got != r[2] {
			t.Errorf("%s\nprinted:\n%s\nbut the page says:\n%s", r[1], got, r[2])
		}
	}
}
