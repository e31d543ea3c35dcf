package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"regexp"
	"testing"
)

var commandOrFlag = regexp.MustCompile(`('|run:? |restart )edgelog\b|[ '"]--[a-z]{3}`)

// An embedder has no commands or flags, so the code below the front door names them only through package remedy.
func TestTheDatabaseNamesNoCommandOrFlag(t *testing.T) {
	imports, err := importsByFile(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	isEmbedded := map[string]bool{"store": true}
	for known := 0; known < len(isEmbedded); {
		known = len(isEmbedded)
		for file, packages := range imports {
			for _, imported := range packages {
				if isEmbedded[path.Dir(file)] {
					isEmbedded[imported] = true
				}
			}
		}
	}
	if !isEmbedded["internal/text/remedy"] {
		t.Fatal("the store's imports were not found")
	}
	delete(isEmbedded, "internal/text/remedy")
	files := token.NewFileSet()
	for dir := range isEmbedded {
		entries, _ := os.ReadDir("../../" + dir)
		for _, entry := range entries {
			if isTest, _ := path.Match("*_test.go", entry.Name()); isTest || path.Ext(entry.Name()) != ".go" {
				continue
			}
			file, err := parser.ParseFile(files, path.Join("../..", dir, entry.Name()), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if text, ok := node.(*ast.BasicLit); ok && commandOrFlag.MatchString(text.Value) {
					t.Errorf("%s: %s names a command or a flag: use a remedy.Remedy", files.Position(text.Pos()), text.Value)
				}
			}
		}
	}
}
