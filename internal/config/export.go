package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/internal/api"
)

// An Export is a copy of the records that serve keeps up to date.
type Export struct {
	To     string    `toml:"to"` // a URL, after Load
	Format string    `toml:"format,omitempty"`
	Every  Period    `toml:"every,omitempty"`
	Stream string    `toml:"stream,omitempty"`
	Where  Condition `toml:"where,omitempty"`

	AllowPlain bool `toml:"allow_plain,omitempty"`
}

// ExportURL gives the one spelling of a destination, which is a URL or a folder's path.
func ExportURL(to string) (string, error) {
	if to == "" {
		return "", errors.New("name a folder, or an s3:// or oss:// URL")
	}
	if !strings.Contains(to, "://") {
		path, err := filepath.Abs(to)
		if err != nil {
			return "", err
		}
		to = "file://" + (&url.URL{Path: path}).EscapedPath()
	}
	return cold.ParseURL(to)
}

// Request is what 'edgelog export' would ask for with the same settings.
func (e *Export) Request() api.Export {
	request := api.NewExport()
	request.To, request.Format, request.AllowPlain = e.To, e.Format, e.AllowPlain
	for name, value := range map[string]string{"stream": e.Stream, "where": e.Where.SQL} {
		if value != "" {
			request.Filter.Set(name, value)
		}
	}
	return request
}

func (c *Config) settleExports(resolve func(*string)) (err error) {
	for i := range c.Exports {
		e := &c.Exports[i]
		e.Format, e.Every = cmp.Or(e.Format, api.ExportFormats[0]), cmp.Or(e.Every, Period{24 * time.Hour})
		if !strings.Contains(e.To, "://") {
			resolve(&e.To)
		}
		if e.To, err = ExportURL(e.To); err != nil {
			return fmt.Errorf("export %d: to: %w", i+1, err)
		}
		if err := api.SetChoice(&e.Format, e.Format, api.ExportFormats); err != nil {
			return fmt.Errorf("export %d: format: %w", i+1, err)
		}
		if slices.ContainsFunc(c.Exports[:i], func(other Export) bool { return other.To == e.To }) {
			return fmt.Errorf("two exports go to %s: give each a folder or prefix of its own", e.To)
		}
	}
	return nil
}
