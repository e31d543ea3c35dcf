package vfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"edgelog/internal/vfs"
)

func TestCheckMappingAsksTheSystem(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "lock")
	if err := errors.Join(os.WriteFile(empty, nil, 0o600), vfs.CheckMapping(empty)); err != nil {
		t.Error(err)
	}
	if err := vfs.CheckMapping(os.DevNull); !errors.Is(err, syscall.ENODEV) {
		t.Errorf("a file that cannot be mapped gave %v", err)
	}
}
