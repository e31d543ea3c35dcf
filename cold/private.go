package cold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"edgelog/internal/storage/fault"
)

// checkLasting refuses a folder that systemd deletes when this process's service stops.
func (t *Tiers) checkLasting(folder string) error {
	resolved, _ := locate(folder)
	for _, temporary := range serviceFolders(t.mountInfo) {
		if parent, _ := locate(temporary); strings.HasPrefix(resolved+"/", parent+"/") {
			return fmt.Errorf("%w: %s lies in %s, where systemd deletes this service's files whenever it stops: use a folder under /srv, /mnt or /media",
				fault.ErrInvalid, folder, temporary)
		}
	}
	return nil
}

// serviceFolders lists a unit's RuntimeDirectory, and the folders that its PrivateTmp has replaced.
func serviceFolders(mountInfo string) []string {
	const rootField, mountPointField = 3, 4
	folders := filepath.SplitList(os.Getenv("RUNTIME_DIRECTORY"))
	mounts, _ := os.ReadFile(mountInfo) // only Linux has it
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > mountPointField && strings.Contains(fields[rootField], "/systemd-private-") {
			folders = append(folders, fields[mountPointField])
		}
	}
	return folders
}
