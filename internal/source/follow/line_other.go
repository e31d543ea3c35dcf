//go:build !linux

package follow

import "errors"

func setLine(_, baud int) error {
	if baud > 0 {
		return errors.New("baud works only on Linux: leave it out, and set the speed with stty")
	}
	return nil
}
