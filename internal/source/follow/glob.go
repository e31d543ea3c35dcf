package follow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// deviceLevel is a * in a glob that also gives the device id.
const deviceLevel = "{device}"

// A glob is an absolute pattern.
type glob struct {
	pattern string
	levels  []string // with deviceLevel left in
}

func newGlob(text string) glob {
	if absolute, err := filepath.Abs(text); err == nil {
		text = absolute
	}
	return glob{strings.ReplaceAll(text, deviceLevel, "*"), strings.Split(text, "/")}
}

func (g glob) matches(path string) bool {
	matched, _ := filepath.Match(g.pattern, path) // the settings were checked
	return matched
}

// deviceOf returns what deviceLevel stands for in a path that matches, if the glob has it.
func (g glob) deviceOf(path string) string {
	levels := strings.Split(path, "/")
	for i, level := range g.levels {
		if before, after, found := strings.Cut(level, deviceLevel); found && i < len(levels) {
			return strings.TrimSuffix(strings.TrimPrefix(levels[i], before), after)
		}
	}
	return ""
}

// folders returns those in which a change can alter what matches: from the files' own, up to the
// first that exists and has no wildcard.
func (g glob) folders() (folders []string) {
	for pattern := filepath.Dir(g.pattern); ; pattern = filepath.Dir(pattern) {
		found, _ := filepath.Glob(pattern)
		folders = append(folders, slices.DeleteFunc(found, func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || !info.IsDir()
		})...)
		if len(found) > 0 && !strings.ContainsAny(pattern, "*?[") || pattern == filepath.Dir(pattern) {
			return folders
		}
	}
}

// isExcluded matches a pattern with no slash against the file's name, and any other against its path.
func isExcluded(path string, patterns []string) bool {
	if slices.Contains([]string{".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"}, filepath.Ext(path)) {
		return true
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := path
		if !strings.Contains(pattern, "/") {
			name = filepath.Base(path)
		}
		matched, _ := filepath.Match(pattern, name)
		return matched
	})
}

// A foundFile is a file as a scan found it.
type foundFile struct {
	origin string // as it matched
	path   string // with no symbolic links
	os.FileInfo
}

func oldestFirst(a, b foundFile) int { return a.ModTime().Compare(b.ModTime()) }

// plainFiles lists those in a folder, oldest first.
func plainFiles(folder string) (found []foundFile) {
	entries, _ := os.ReadDir(folder) // watch reports a folder that cannot be read
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			found = append(found, foundFile{path: filepath.Join(folder, entry.Name()), FileInfo: info})
		}
	}
	slices.SortStableFunc(found, oldestFirst)
	return found
}
