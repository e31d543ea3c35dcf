package vfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCheckMappingAsksTheSystem(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "lock")
	if err := errors.Join(os.WriteFile(empty, nil, 0o600), disk.CheckMapping(empty)); err != nil {
		t.Error(err)
	}
	if err := disk.CheckMapping(os.DevNull); !errors.Is(err, syscall.ENODEV) {
		t.Errorf("a file that cannot be mapped gave %v", err)
	}
}
