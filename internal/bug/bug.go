// Package bug keeps a panic to the work that met it. That suits work which changes nothing until it is
// done, such as a merge: it would meet the same bug after a restart, and so keep a gateway down.
package bug

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
)

// shownCalls are enough to find the bug, and few enough for a line of status.
const shownCalls = 4

// Catch, when deferred, turns a panic into an error that says where it happened.
func Catch(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	var places []string
	calls := make([]uintptr, 16)
	frames := runtime.CallersFrames(calls[:runtime.Callers(2, calls)])
	for more := true; more && len(places) < shownCalls; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line))
		}
	}
	*err = fmt.Errorf("a bug in edgelog, which is worth reporting with this message: %v (%s)", cause, strings.Join(places, ", "))
}

// Contain calls work, and gives its panic as an error.
func Contain(work func() error) (err error) {
	defer Catch(&err)
	return work()
}
