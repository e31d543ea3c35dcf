package follow

import "golang.org/x/sys/unix"

// setLine makes a port listen with no carrier, and sets its speed unless baud is 0.
func setLine(fd, baud int) error {
	settings, err := unix.IoctlGetTermios(fd, unix.TCGETS2)
	if err != nil {
		return err
	}
	settings.Cflag |= unix.CLOCAL | unix.CREAD
	if baud > 0 {
		settings.Cflag = settings.Cflag&^(unix.CBAUD|unix.CIBAUD) | unix.BOTHER
		settings.Ispeed, settings.Ospeed = uint32(baud), uint32(baud)
	}
	return unix.IoctlSetTermios(fd, unix.TCSETS2, settings)
}
