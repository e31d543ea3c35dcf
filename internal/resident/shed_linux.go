package resident

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Shed lets go of the pages of the program's code and constants. Linux maps them in runs around each
// one that is used, so after a while it has most, however rarely they are needed. They stay in its
// cache, and those in use come back at once.
func Shed() {
	for _, pages := range programPages() {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, pages.start, pages.end-pages.start, unix.MADV_DONTNEED)
	}
}

type span struct{ start, end uintptr }

// programPages lists the read-only mappings of the program's file in which no page was ever changed,
// as a loader or a debugger may have done. Dropping such a page would undo the change.
var programPages = sync.OnceValue(func() (spans []span) {
	program, err := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var last span
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case err != nil || len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			if last = (span{}); !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+program+"\n") {
				_, _ = fmt.Sscanf(fields[0], "%x-%x", &last.start, &last.end)
			}
		case (fields[0] == "Anonymous:" || fields[0] == "Swap:") && fields[1] != "0":
			last = span{}
		case fields[0] == "VmFlags:" && last.end > last.start:
			spans = append(spans, last)
		}
	}
	return spans
})
