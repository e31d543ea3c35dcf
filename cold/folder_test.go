package cold_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/store"
)

func TestNothingIsFlushedIntoBareMountPoint(t *testing.T) {
	r := folderRig(t)
	first, second := r.stored(1000), newSource(2000)
	second.homes = first.homes
	midFlush := testkit.Must(r.tiers.Uploader(t.Context(), second, r.url, "gw"))

	mountPoint := strings.TrimPrefix(r.url, "file://")
	if err := errors.Join(os.Rename(mountPoint, mountPoint+".disk"), os.Mkdir(mountPoint, 0o700)); err != nil {
		t.Fatal(err)
	}
	_, midFlushErr := midFlush.Upload(t.Context(), second.Segment)
	_, openErr := r.tiers.Open(t.Context(), *first.Object)
	_, listErr := r.tiers.List(t.Context(), first.homes[0])
	for _, err := range []error{midFlushErr, r.upload(second), openErr, listErr} {
		wantError(t, err, "mount the disk")
		if !errors.Is(err, store.ErrUnreachable) {
			t.Errorf("not unreachable: %v", err)
		}
	}
	if files := testkit.Must(os.ReadDir(mountPoint)); len(files) > 0 {
		t.Fatalf("wrote %v", files)
	}

	if err := errors.Join(os.Remove(mountPoint), os.Rename(mountPoint+".disk", mountPoint), r.upload(second)); err != nil {
		t.Fatal(err)
	}
	r.wantWhole(first)
	r.wantWhole(second)
}

func TestExistingEmptyFolderBecomesTier(t *testing.T) {
	r := folderRig(t)
	r.url = "file://" + t.TempDir()
	r.wantWhole(r.stored(1000))
}
