package config

import (
	"os"
	"path/filepath"
	"runtime"
)

const systemFolder = "/var/lib/edgelog"

func defaultFolder() string {
	if _, err := os.Stat(systemFolder); err == nil {
		return systemFolder
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "edgelog")
	}
	home, err := os.UserHomeDir()
	switch {
	case err != nil: // a service, which has no home
		return systemFolder
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "edgelog")
	}
	return filepath.Join(home, ".local", "share", "edgelog")
}

// DataInRAM reports whether the data folder is, or would be made, on a file system that a power cut empties.
func (c *Config) DataInRAM() bool {
	for path := c.Data; ; path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			return inRAM(path)
		}
	}
}
