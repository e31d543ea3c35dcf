package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func eachFile(t *testing.T, visit func(name, content string)) {
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		visit(name, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestThePageIsSmall(t *testing.T) {
	const limit = 300_000
	total := 0
	eachFile(t, func(_, content string) { total += len(content) })
	if t.Logf("%d bytes", total); total >= limit {
		t.Errorf("the page takes %d bytes, and must stay under %d", total, limit)
	}
}

func TestEveryFileThatIsNamedIsEmbedded(t *testing.T) {
	references, found := regexp.MustCompile(`(?:from '|src="|href=")([^'"]+)`), 0
	eachFile(t, func(name, content string) {
		for _, match := range references.FindAllStringSubmatch(content, -1) {
			found++
			if _, err := read(path.Join(path.Dir(name), match[1])); err != nil {
				t.Errorf("%s needs %s: %v", name, match[1], err)
			}
		}
	})
	if found == 0 {
		t.Error("no file names another")
	}
}

func TestServe(t *testing.T) {
	get := func(target, tag string) (*httptest.ResponseRecorder, bool) {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
		r.Header.Set("If-None-Match", tag)
		return w, Serve(w, r)
	}
	for target, kind := range map[string]string{"/": "text/html", "/assets/main.js": "text/javascript", "/assets/uplot/LICENSE": "text/plain"} {
		w, ok := get(target, "")
		policy := w.Header().Get("Content-Security-Policy")
		if !ok || w.Body.Len() == 0 || !strings.HasPrefix(w.Header().Get("Content-Type"), kind) {
			t.Errorf("%s: got %d bytes with %v", target, w.Body.Len(), w.Header())
		}
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", target, policy)
		}
		if again, _ := get(target, w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s was sent again to a browser that has it", target)
		}
	}
	for _, target := range []string{"/assets/", "/assets/lib", "/assets/../web.go", "/package.json"} {
		if w, ok := get(target, ""); ok || w.Body.Len() > 0 {
			t.Errorf("%s was served", target)
		}
	}
}
