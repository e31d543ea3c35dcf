package drive

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// DeviceWritten counts the bytes that the device under a folder has taken since boot, from all programs and
// with the file system's journal. It first syncs what is pending. It fails if the folder is on no block device.
func DeviceWritten(dir string) (int64, error) {
	const sectorsWrittenField, sectorBytes = 6, 512
	folder, err := os.Open(dir)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	if err := errors.Join(unix.Syncfs(int(folder.Fd())), unix.Fstat(int(folder.Fd()), &stat), folder.Close()); err != nil {
		return 0, err
	}
	device := uint64(stat.Dev) //nolint:unconvert // it is 32 bits on some systems
	counters, err := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/stat", unix.Major(device), unix.Minor(device)))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(counters))
	if len(fields) <= sectorsWrittenField {
		return 0, errors.New("the device counts no writes")
	}
	sectors, err := strconv.ParseInt(fields[sectorsWrittenField], 10, 64)
	return sectors * sectorBytes, err
}
