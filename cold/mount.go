package cold

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// mountPoints lists the folders at or below which a disk is expected.
func mountPoints() []string {
	fstab, _ := os.ReadFile("/etc/fstab") // many systems have none
	return append(parseFstab(string(fstab)), "/mnt", "/media", "/run/media", "/Volumes")
}

func parseFstab(text string) (points []string) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 3 || strings.HasPrefix(fields[0], "#") || fields[2] == "tmpfs" {
			continue
		}
		if point := filepath.Clean(strings.ReplaceAll(fields[1], `\040`, " ")); filepath.IsAbs(point) && point != "/" {
			points = append(points, point)
		}
	}
	return points
}

// absentDisk returns the mount point that folder lies under while it is still on the file system
// outside that point, or "" if there is none.
func absentDisk(folder string, points []string) string {
	folder, device := locate(folder)
	for _, point := range points {
		resolved, _ := locate(point)
		if !strings.HasPrefix(folder+"/", resolved+"/") {
			continue
		}
		if _, outside := locate(filepath.Dir(resolved)); outside == device {
			return point
		}
	}
	return ""
}

// locate resolves the links in a path that need not exist yet, and names its file system.
func locate(path string) (resolved string, device uint64) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		if info, err := os.Stat(resolved); err == nil {
			return resolved, uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // it is 32 bits on some systems
		}
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path, 0
	}
	resolved, device = locate(parent)
	return filepath.Join(resolved, filepath.Base(path)), device
}
