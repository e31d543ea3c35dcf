package cold_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/internal/storage/manifest"
)

func TestDiskKeepsItsEarlierObjectsWhenItGetsAnID(t *testing.T) {
	r := folderRig(t)
	root := strings.TrimPrefix(r.url, "file://")
	err := errors.Join(os.MkdirAll(filepath.Join(root, "earlier", "logs"), 0o700), os.WriteFile(filepath.Join(root, "edgelog-tier"), nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if r.stored(1000).Object.Disk == "" {
		t.Error("the new gateway's object has no disk on record")
	}
	for name, wantElsewhere := range map[string]bool{"earlier/logs/absent": false, "gw/logs/absent": true, "unknown/logs/absent": true} {
		withoutDisk := manifest.Object{Tier: r.url, Name: name, Size: 1000}
		if got := r.tiers.IsOnOtherDisk(t.Context(), withoutDisk); got != wantElsewhere {
			t.Errorf("%s is on another disk: %v, want %v", name, got, wantElsewhere)
		}
	}
}
