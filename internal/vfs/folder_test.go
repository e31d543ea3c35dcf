package vfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

func TestFailedPublishKeepsTheOldFile(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("the disk is full")
	path := filepath.Join(dir, "file")
	testkit.Check(t, disk.WriteFile(path, []byte("old")))
	if err := disk.Publish(path, func(*os.File) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	data, err := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); err != nil || string(data) != "old" || len(left) != 1 {
		t.Errorf("the file holds %q among %v: %v", data, left, err)
	}
}

func TestDiscardUndoesAPublishWhoseFolderSyncFailed(t *testing.T) {
	dir := t.TempDir()
	draft, err := disk.NewDraft(filepath.Join(dir, "file"))
	testkit.Check(t, err)
	var limit syscall.Rlimit
	testkit.Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max})) // the folder cannot be opened
	err = draft.Publish()
	testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
	draft.Discard()
	if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
		t.Errorf("publishing gave %v and left %v", err, left)
	}
}
