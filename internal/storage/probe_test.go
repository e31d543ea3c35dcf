package storage_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit/parts"
	"edgelog/internal/vfs"
)

func TestAFolderThatCannotBeMappedIsRefused(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 3)
	f.write(lines)
	f.must(f.Close())

	failure := syscall.EINVAL // as on JFFS2
	f.options.FS.Intercept = func(step vfs.Step, do func() error) error {
		if step.Op == vfs.OpMap && strings.HasPrefix(step.Path, f.dir) {
			return failure
		}
		return do()
	}
	_, err := parts.Open(f.dir, f.options)
	if !errors.Is(err, failure) || !strings.Contains(err.Error(), f.dir) || !strings.Contains(err.Error(), "JFFS2") {
		t.Fatalf("got %v", err)
	}

	failure = syscall.ENOMEM // which says nothing of the file system
	f.open()
	f.verify(lines)
}
