package cold_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"edgelog/cold"
	"edgelog/store"
)

func TestFoldersThatSystemdEmptiesAreRefused(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"tmp", "var/tmp", "run/edgelog", "tmpfiles", "mnt"} {
		if err := os.MkdirAll(root+"/"+name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	mounts := fmt.Sprintf(`22 1 179:2 / / ro,relatime shared:1 - ext4 /dev/mmcblk0p2 rw
301 22 179:2 /tmp/systemd-private-5f0c-edgelog.service-Ab3dE9/tmp %[1]s/tmp rw,relatime shared:170 master:1 - ext4 /dev/mmcblk0p2 rw
302 22 0:31 /systemd-private-5f0c-edgelog.service-x7YzQ1/tmp %[1]s/var/tmp rw shared:171 - tmpfs tmpfs rw
303 22 8:1 / %[1]s/mnt rw - vfat /dev/sda1 rw
`, root)
	if err := errors.Join(os.WriteFile(root+"/mountinfo", []byte(mounts), 0o600), os.Symlink(root+"/var/tmp", root+"/link")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("RUNTIME_DIRECTORY", root+"/run/edgelog")
	for folder, refused := range map[string]bool{
		"tmp": true, "tmp/cold": true, "var/tmp/a/b": true, "link/cold": true, "run/edgelog/cold": true, "tmpfiles/cold": false, "mnt/cold": false,
	} {
		tiers, url := cold.New(cold.Options{}), "file://"+root+"/"+folder
		tiers.SetMountInfo(root + "/mountinfo")
		_, tierErr := tiers.Uploader(t.Context(), newSource(10), url, "gw")
		_, exportErr := tiers.Destination(url, "", nil)
		for _, err := range []error{tierErr, exportErr} {
			if errors.Is(err, store.ErrInvalid) != refused || !refused && err != nil {
				t.Errorf("%s gave %v", folder, err)
			}
		}
		if _, err := os.Stat(root + "/" + folder + "/edgelog-tier"); (err != nil) != refused {
			t.Errorf("the marker in %s: %v", folder, err)
		}
	}
}
