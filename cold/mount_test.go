package cold

import (
	"os"
	"slices"
	"testing"
)

func TestParseFstab(t *testing.T) {
	got := parseFstab(`# <file system> <mount point> <type>
UUID=1 / ext4 defaults 0 1
#UUID=2 /old ext4 defaults 0 2
UUID=3	/srv/my\040disk/	vfat	nofail	0	0
/swapfile none swap sw 0 0
tmpfs /tmp tmpfs defaults 0 0
`)
	if want := []string{"/srv/my disk"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAbsentDisk(t *testing.T) {
	root := t.TempDir()
	usb := root + "/usb"
	if err := os.Mkdir(usb, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(usb, root+"/link"); err != nil {
		t.Fatal(err)
	}
	points := []string{usb, root + "/missing", "/dev"} // the last is mounted everywhere
	for folder, want := range map[string]string{
		usb:                    usb,
		usb + "/new/logs":      usb,
		root + "/link/logs":    usb,
		root + "/missing/logs": root + "/missing",
		root + "/usb2":         "",
		"/dev/logs":            "",
	} {
		if got := absentDisk(folder, points); got != want {
			t.Errorf("absentDisk(%s) = %q, want %q", folder, got, want)
		}
	}
}
