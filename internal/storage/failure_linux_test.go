package storage_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// Devices that stand in for a failing disk.
const (
	failsWrites = "/dev/full"
	failsSyncs  = "/dev/null" // and forgets what was written, as the system may after a failed sync
)

// breakLog turns the store's open log into a device.
func (f *fixture) breakLog(device string) {
	f.t.Helper()
	file, err := os.OpenFile(device, os.O_WRONLY, 0)
	f.must(err)
	defer func() { f.must(file.Close()) }()
	dir, err := filepath.EvalSymlinks(filepath.Join(f.dir, logs))
	f.must(err)
	links, err := filepath.Glob("/proc/self/fd/*")
	f.must(err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
			descriptor, err := strconv.Atoi(filepath.Base(link))
			f.must(err)
			f.must(syscall.Dup3(int(file.Fd()), descriptor, syscall.O_CLOEXEC))
			return
		}
	}
	f.t.Fatal("no log is open")
}

// blockFolder makes a folder take no new file, even from root, until unblock.
func (f *fixture) blockFolder(name string) (unblock func()) {
	path := filepath.Join(f.dir, name)
	f.must(os.Rename(path, path+".away"))
	return func() { f.must(os.Rename(path+".away", path)) }
}

func (f *fixture) refuses(lines []string, options store.AppendOptions) {
	f.t.Helper()
	if result, err := f.Append(f.t.Context(), body(lines), options); !errors.Is(err, store.ErrUnavailable) || result.Accepted > 0 {
		f.t.Fatalf("got %+v and %v", result, err)
	}
	if len(f.status().Problems) == 0 {
		f.t.Fatal("the status shows no problem")
	}
}

func TestFullDiskRefusesAndResumes(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, 20)
	f.write(lines[:10])
	f.breakLog(failsWrites)
	unblockLogs, unblockSegments := f.blockFolder(logs), f.blockFolder(segments)
	for range 3 {
		f.refuses(lines[10:], store.AppendOptions{})
		f.holds(lines[:10])
	}
	if err := f.Seal(t.Context()); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("sealing gave %v", err)
	}
	unblockLogs()
	unblockSegments()
	f.write(lines[10:])
	testkit.Eventually(t, "the seal to be tried again unasked", func() bool { return len(f.status().Problems) == 0 })
	f.crash()
	f.verify(lines)
}

func TestRetryAfterFailedSyncIsDurable(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 20)
	f.write(lines[:10])
	f.breakLog(failsSyncs)
	f.refuses(lines[10:], keyed)
	f.send(lines[10:], keyed, 0)
	f.crash()
	f.verify(lines)
}

// The next process would read the log from the system's cache, sync it again, and believe that.
func TestCloseSealsAfterFailedSync(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 20)
	f.write(lines[:10])
	f.breakLog(failsSyncs)
	f.refuses(lines[10:], keyed)
	f.restart()
	if status := f.status(); status.HeadRecords > 0 {
		t.Errorf("the failed log is still in use: %+v", status)
	}
	f.send(lines[10:], keyed, 0)
	f.verify(lines)
}
