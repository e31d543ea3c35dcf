//go:build !linux

package resident

// Shed does nothing here.
func Shed() {}
