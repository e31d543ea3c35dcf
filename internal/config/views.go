package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"edgelog/internal/query/history"
	"edgelog/internal/view"
)

// Histories gives the streams that have history, by name.
func (c *Config) Histories() (logs []*history.Log, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Streams)) {
		if spec := c.Streams[name].History; spec != nil {
			log, err := spec.Open(name)
			if err != nil {
				return nil, fmt.Errorf("streams.%s.history: %w", name, err)
			}
			logs = append(logs, log)
		}
	}
	return logs, nil
}

// OpenViews gives the views, by name. Their tables are read on the first call, so other commands do not wait for them.
func (c *Config) OpenViews() ([]*view.View, error) {
	if c.openedViews == nil {
		return nil, nil
	}
	return c.openedViews()
}

// checkViews reads no file.
func (c *Config) checkViews() error {
	if _, err := c.Histories(); err != nil || len(c.Views) == 0 {
		return err
	}
	c.openedViews = sync.OnceValues(func() ([]*view.View, error) {
		views, err := c.openViews(c.readBeside)
		if err != nil {
			err = fmt.Errorf("%s: %w", c.File, err)
		}
		return views, err
	})
	_, err := c.openViews(nil)
	return err
}

func (c *Config) openViews(readFile func(name string) ([]byte, error)) (views []*view.View, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Views)) {
		spec := c.Views[name]
		v, err := spec.Open(name, view.Environment{History: c.Streams[spec.Stream].History, ReadFile: readFile})
		if err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	return views, nil
}

// readBeside reads a file whose name is relative to the configuration's folder.
func (c *Config) readBeside(name string) ([]byte, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(c.File), name)
	}
	switch info, err := os.Stat(name); {
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", name)
	case info.Size() > view.MaxFileBytes:
		return nil, fmt.Errorf("%s is over %d MiB: ingest it, and look it up as a stream", name, view.MaxFileBytes>>20)
	}
	return readText(name)
}
