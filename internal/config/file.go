package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"edgelog/store"
)

// readText reads a file that a person saved, with or without a byte order mark.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func (c *Config) readFile(path string) error {
	text, err := readText(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c); err != nil {
		return locate(path, err)
	}
	for name, stream := range c.Streams {
		if name != store.DefaultStream && stream.HotWindow.Span != 0 {
			return fmt.Errorf("%s: streams.%s.hot_window: all streams share one hot window; set it under [streams.%s]",
				path, name, store.DefaultStream)
		}
	}
	// A service and a shell start in different folders, but must find the same files.
	for _, name := range []*string{&c.Data, &c.TokenFile, &c.Cold.Default.KeysFile} {
		if *name != "" && !filepath.IsAbs(*name) {
			*name = filepath.Join(filepath.Dir(path), *name)
		}
	}
	c.File = path
	return nil
}

// locate rewrites a TOML error as file:line: cause.
func locate(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, each := range unknown.Errors {
			line, _ := each.Position()
			all = append(all, fmt.Errorf("%s:%d: unknown key %q", path, line, strings.Join(each.Key(), ".")))
		}
		return fmt.Errorf("%w\n'edgelog help config' lists the keys", errors.Join(all...))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	return fmt.Errorf("%s: %w", path, err)
}

// TOML spells the settings as a file. They hold no secrets.
func (c *Config) TOML() ([]byte, error) { return toml.Marshal(c) }
