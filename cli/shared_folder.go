package cli

import (
	"io/fs"
	"syscall"
)

// shareWithGroup keeps new files open to the group of a folder that is set up for sharing, as the
// packages' is. Otherwise one query while the service is stopped could leave files that it cannot write.
func shareWithGroup(folder fs.FileInfo) {
	const shared, groupBits = fs.ModeSetgid | 0o020, 0o070
	if folder != nil && folder.Mode()&shared == shared {
		syscall.Umask(syscall.Umask(0o007) &^ groupBits)
	}
}
