package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/russross/blackfriday/v2"

	"edgelog/cli"
	"edgelog/internal/config"
	"edgelog/internal/testkit"
)

const project, docs = "../..", "../../" + referenceFolder

// TestMain puts this test binary on PATH as "edgelog", and keeps the developer's settings from it.
func TestMain(m *testing.M) {
	testscript.Main(hermetic{m}, map[string]func(){"edgelog": func() { os.Exit(cli.Main()) }})
}

type hermetic struct{ *testing.M }

func (m hermetic) Run() int {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "EDGELOG_") || strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	return m.M.Run()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Check(t, err)
	return string(text)
}

// manual lists every page.
func manual() (paths []string) {
	for _, pattern := range []string{"/*.md", "/docs/*.md", "/docs/*/*.md", "/docs/*/*/*.md"} {
		some, _ := filepath.Glob(project + pattern)
		paths = append(paths, some...)
	}
	return paths
}

// nodes gives a page's elements of one kind.
func nodes(t *testing.T, path string, kind blackfriday.NodeType) (found []*blackfriday.Node) {
	page := blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.SpaceHeadings)).Parse([]byte(read(t, path)))
	page.Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		if entering && node.Type == kind {
			found = append(found, node)
		}
		return blackfriday.GoToNext
	})
	return found
}

func TestReferenceIsCurrent(t *testing.T) {
	current, err := pages(docs)
	testkit.Check(t, err)
	for name, want := range current {
		if read(t, filepath.Join(docs, name)) != want {
			t.Errorf("docs/reference/%s is stale: run 'go run ./packaging/reference'", name)
		}
	}
}

func TestEveryKeyIsExplained(t *testing.T) {
	for _, table := range config.Tables()[1:] {
		var examples []string
		for _, link := range tablePages[table.Header] {
			page, _, _ := strings.Cut(link, "#")
			page = filepath.Join(docs, page)
			for _, node := range append(nodes(t, page, blackfriday.Code), nodes(t, page, blackfriday.CodeBlock)...) {
				examples = append(examples, regexp.MustCompile(`\w+`).FindAllString(string(node.Literal), -1)...)
			}
		}
		for _, key := range table.Keys {
			if !slices.Contains(examples, key) {
				t.Errorf("the key %s of %s is not in %v", key, table.Header, tablePages[table.Header])
			}
		}
	}
}

func TestEveryCommandHasExamplesAndAManPage(t *testing.T) {
	man, err := manPages()
	testkit.Check(t, err)
	for _, cmd := range commands(cli.Root()) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of '%s' has no example of it", cmd.CommandPath())
		}
		for _, flag := range flagsOf(cmd) {
			if !strings.Contains(man[manName(cmd)+".1"], "--"+flag.Name) {
				t.Errorf("the man page of '%s' lacks --%s", cmd.CommandPath(), flag.Name)
			}
		}
	}
}

func TestLinksResolve(t *testing.T) {
	links := 0
	for _, page := range manual() {
		for _, link := range append(nodes(t, page, blackfriday.Link), nodes(t, page, blackfriday.Image)...) {
			if strings.Contains(string(link.Destination), "://") {
				continue
			}
			links++
			name, anchor, _ := strings.Cut(string(link.Destination), "#")
			target := page
			if name != "" {
				target = filepath.Join(filepath.Dir(page), name)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which is not there", page, link.Destination)
			}
		}
	}
	if links == 0 {
		t.Fatal("found no links")
	}
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range nodes(t, page, blackfriday.Heading) {
		text := ""
		heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
			text += string(node.Literal)
			return blackfriday.GoToNext
		})
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(text), ""), " ", "-"))
	}
	return names
}
