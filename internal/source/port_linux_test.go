package source_test

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

// plugIn makes a pseudo-terminal and links to it, as udev does to a USB adapter. It returns the device's end.
func (g *gateway) plugIn(name string) *os.File {
	device, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	g.must(err)
	g.Cleanup(func() { _ = device.Close() })
	g.must(unix.IoctlSetPointerInt(int(device.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(device.Fd()), unix.TIOCGPTN)
	g.must(err)
	g.must(os.Symlink(fmt.Sprint("/dev/pts/", number), g.path(name)))
	g.until("the port", func(s api.Source) bool { return s.Open == 1 })
	return device
}

func TestFollowReadsASerialPortAndSendsNothingBack(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := newGateway(t)
	g.run(fileSettings+"baud = 74880", "usb-*")
	device := g.plugIn("usb-esp32")
	g.send(device, "I (120) wifi: up\r\nesp32> ")
	g.holds("I (120) wifi: up", "esp32> ")
	equal(t, "device", g.records(0)[0].Device, "usb-esp32")
	line, err := unix.IoctlGetTermios(int(device.Fd()), unix.TCGETS2)
	g.must(err)
	equal(t, "speed", line.Ospeed, 74880)
	echoed, err := unix.IoctlGetInt(int(device.Fd()), unix.TIOCINQ)
	g.must(err)
	equal(t, "bytes echoed", echoed, 0)

	g.must(os.Remove(g.path("usb-esp32")))
	g.must(device.Close())
	g.until("the port to go", func(s api.Source) bool { return s.Open == 0 })
	g.send(g.plugIn("usb-esp32"), "back again\r\n")
	g.holds("I (120) wifi: up", "esp32> ", "back again")
}

func TestFollowReadsANamedPipeAcrossWriters(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.must(unix.Mkfifo(g.path("pipe"), 0o600))
	g.run(fileSettings, "pipe")
	sent := numbered("piped", 20_000)
	g.append("pipe", lines(sent[:5]))
	g.append("pipe", lines(sent[5:]))
	g.holds(sent...)
}
