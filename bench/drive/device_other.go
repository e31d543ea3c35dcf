//go:build !linux

package drive

import "errors"

// DeviceWritten needs Linux's counters.
func DeviceWritten(string) (int64, error) { return 0, errors.ErrUnsupported }
