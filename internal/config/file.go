package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"edgelog/internal/text/charset"
)

// readText reads a file that a person saved, with or without a byte order mark.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return charset.Bytes(text, ""), nil
}

func (c *Config) readFile(path string) error {
	text, err := readText(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	if err := c.decode(text); err != nil {
		return locate(path, text, err)
	}
	// A service and a shell start in different folders, but must find the same files.
	resolve := func(name *string) {
		if *name != "" && !filepath.IsAbs(*name) {
			*name = filepath.Join(filepath.Dir(path), *name)
		}
	}
	resolve(&c.Data)
	resolve(&c.TokenFile)
	resolve(&c.IdentityFile)
	c.Sources.settle(resolve)
	c.settleSenders(resolve)
	if err := cmp.Or(c.settleLife(resolve), c.settleAccess(resolve), c.settleHub(resolve), c.settleExports(resolve)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	c.File = path
	return nil
}

func (c *Config) decode(text []byte) error {
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c); err != nil {
		return err
	}
	return cmp.Or(c.checkViews(), c.Sources.check(), c.Cost.check(), c.checkSenders(), c.checkAlerts())
}

// A keyError blames a key for a mistake that only the whole file shows, such as a name that no table has.
type keyError struct {
	key     []string
	message string
}

func (e *keyError) Error() string { return e.message }

func (e *keyError) isIn(text []byte) bool {
	var table map[string]any
	if toml.Unmarshal(text, &table) != nil {
		return false
	}
	last := len(e.key) - 1
	for _, name := range e.key[:last] {
		table, _ = table[name].(map[string]any)
	}
	return table[e.key[last]] != nil
}

// locate rewrites an error of decode as file:line: cause.
func locate(path string, text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, each := range unknown.Errors {
			line, _ := each.Position()
			all = append(all, fmt.Errorf("%s:%d: unknown key %q%s", path, line, strings.Join(each.Key(), "."), suggestKey(each.Key())))
		}
		return fmt.Errorf("%w\n'edgelog help config' lists the keys", errors.Join(all...))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %s", path, line, explain(bad))
	}
	// Other errors have no place, so find the shortest start of the file that has the same one, or the key to blame.
	hasMistake := func(start []byte) bool {
		same := new(Config).decode(start)
		return same != nil && same.Error() == err.Error()
	}
	if blamed, ok := errors.AsType[*keyError](err); ok {
		hasMistake = blamed.isIn
	}
	line, end := 0, 0
	for each := range bytes.Lines(text) {
		if line, end = line+1, end+len(each); hasMistake(text[:end]) {
			break
		}
	}
	return fmt.Errorf("%s:%d: %w", path, line, err)
}

// explain says what a key takes, where the decoder would name a Go type.
func explain(bad *toml.DecodeError) string {
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	key := bad.Key()
	hasNamedTables := len(key) > 0 && slices.Contains([]string{"alerts", "notify", "forward"}, key[0])
	if hasNamedTables && len(key) <= 2 && strings.HasPrefix(cause, "cannot ") {
		return fmt.Sprintf("each table needs a name of its own, as in [%s.NAME]", key[0])
	}
	if !strings.HasPrefix(cause, "cannot decode TOML ") {
		return cause
	}
	takes := "text in quotes"
	switch {
	case strings.HasSuffix(cause, "float64"):
		takes = "a number such as 0.023, with no quotes"
	case strings.HasSuffix(cause, " int"), strings.HasSuffix(cause, "*int"):
		takes = "a whole number, with no quotes"
	case strings.HasSuffix(cause, " bool"):
		takes = "true or false, with no quotes"
	case strings.HasSuffix(cause, "[]view.FieldSpec"):
		takes = `a list of tables, such as [{ field = "temp" }]`
	case slices.Contains(bad.Key(), "headers") && !slices.Contains(bad.Key(), "views"):
		takes = `a table in braces, such as { X-Scope-OrgID = "plants" }`
	case strings.HasSuffix(cause, "Spec"), strings.HasSuffix(cause, "map[string]string"):
		takes = "a table in braces, as 'edgelog help views' shows"
	case strings.HasSuffix(cause, "[]string"):
		takes = `a list such as ["a", "b"]`
	case strings.HasSuffix(cause, "}"), strings.HasSuffix(cause, "config.Tier"), strings.HasSuffix(cause, "config.Stream"):
		takes = "a table of keys, which 'edgelog help config' lists"
	}
	return strings.Join(bad.Key(), ".") + " takes " + takes
}

// TOML spells the settings as a file. They hold no secrets.
func (c *Config) TOML() ([]byte, error) { return toml.Marshal(c) }
