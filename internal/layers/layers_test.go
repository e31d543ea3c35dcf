package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// A rule restricts who imports some packages. A path that ends in /... also stands for all below it.
type rule struct {
	why      string
	packages []string
	only     []string // if set, no others may import them
	never    []string // these may not
}

var codec = []string{"internal/storage/block", "internal/storage/pattern", "internal/storage/segment"}

var rules = []rule{
	{
		why:      "code above the storage layer reads blocks through internal/storage/columnar",
		packages: codec,
		// Parsing writes blocks, and the usage report prices segments by their largest size.
		only: []string{"internal/storage/...", "internal/parse/...", "compact/...", "cold", "store", "internal/repair", "internal/fleet", "internal/report/usage", "internal/testkit/parts"},
	},
	{
		why:      "the storage layer knows nothing of stores, upkeep, tiers or query languages",
		packages: []string{"store", "compact/...", "cold", "internal/repair", "internal/sql/...", "internal/logql", "internal/query/..."},
		never:    []string{"internal/storage/..."},
	},
	{
		why:      "the query languages import predicates, not the reverse",
		packages: []string{"internal/sql/...", "internal/logql", "internal/query/filters"},
		never:    []string{"internal/query/predicate"},
	},
	{
		why:      "the store connects these, so they cannot import it",
		packages: []string{"store"},
		never:    []string{"compact/...", "cold", "internal/repair", "internal/sql/...", "internal/logql", "internal/query/predicate", "internal/query/filters", "internal/export", "internal/restore"},
	},
	{
		why:      "the server uses only what an embedder gets",
		packages: []string{"compact/...", "internal/repair", "internal/restore", "internal/storage/manifest", "internal/storage/commit", "internal/storage/subscription"},
		never:    []string{"internal/server/...", "internal/web/...", "internal/report/..."},
	},
	{
		why:      "the database and its queries work without the HTTP API and the configuration file",
		packages: []string{"internal/api/...", "internal/config", "internal/server/...", "internal/web/..."},
		never:    []string{"store/...", "compact/...", "cold", "internal/storage/...", "internal/parse/...", "internal/sql/...", "internal/logql", "internal/query/..."},
	},
	{
		why:      "commands are the top layer",
		packages: []string{"cli"},
		only:     []string{".", "packaging/..."},
	},
}

func among(dir string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		parent, isTree := strings.CutSuffix(pattern, "/...")
		return dir == parent || isTree && strings.HasPrefix(dir, parent+"/")
	})
}

func (r rule) forbids(importer, imported string) bool {
	return among(imported, r.packages) && (among(importer, r.never) || r.only != nil && !among(importer, r.only))
}

// importsByFile lists the module's own packages that each file imports, apart from tests.
func importsByFile(module fs.FS) (map[string][]string, error) {
	imports := map[string][]string{}
	return imports, fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "node_modules" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if own, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "edgelog/"); ok {
				imports[name] = append(imports[name], own)
			}
		}
		return nil
	})
}

func TestImportsRunOneWay(t *testing.T) {
	module := os.DirFS("../..")
	imports, err := importsByFile(module)
	if err != nil || !slices.Contains(imports["main.go"], "cli") {
		t.Fatalf("the module's imports were not found: %v", err)
	}
	for _, r := range rules {
		// A package that has moved would leave its rule holding nothing.
		for _, pattern := range slices.Concat(r.packages, r.only, r.never) {
			if _, err := fs.Stat(module, strings.TrimSuffix(pattern, "/...")); err != nil {
				t.Errorf("a rule names a package that is gone: %v", err)
			}
		}
		for file, packages := range imports {
			for _, imported := range packages {
				if r.forbids(path.Dir(file), imported) {
					t.Errorf("%s imports %s, but %s", file, imported, r.why)
				}
			}
		}
	}
}
