package config

import "golang.org/x/sys/unix"

func inRAM(path string) bool {
	var info unix.Statfs_t
	if unix.Statfs(path, &info) != nil {
		return false
	}
	kind := uint32(info.Type) // signed, and 32 bits wide on some machines
	return kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC
}
