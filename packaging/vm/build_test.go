//go:build linux

package vm

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"edgelog/internal/testkit"
)

const (
	repository   = "../.."
	firstRelease = "dbdd7b9" // the commit of 0.1.0
)

// cached returns a path that outlasts the test, and whether something is there already.
func cached(name string) (path string, exists bool) {
	path = filepath.Join(testkit.Must(os.UserCacheDir()), "edgelog-ci", "vm", name)
	_, err := os.Stat(path)
	return path, err == nil
}

// buildSystem returns the folder with Debian's kernel and root file system. It is built anew when its recipe changes.
func buildSystem(t *testing.T, arch string) string {
	recipe := sha256.New()
	for _, file := range testkit.Must(filepath.Glob("testdata/*")) {
		recipe.Write(testkit.Must(os.ReadFile(file)))
	}
	folder, exists := cached(fmt.Sprintf("debian-%s-%.4x", arch, recipe.Sum(nil)))
	if !exists {
		testkit.Run(t, "", "testdata/build-image", arch, folder)
	}
	return folder
}

// buildPackages returns a disk image that holds old.deb, which is release 0.1.0, and new.deb, which is this checkout.
func buildPackages(t *testing.T, arch string) string {
	old, exists := cached(fmt.Sprintf("edgelog-%s-%s.deb", firstRelease, arch))
	if !exists {
		source, archive := t.TempDir(), filepath.Join(t.TempDir(), "source.tar")
		testkit.Run(t, "", "git", "-C", repository, "archive", "-o", archive, firstRelease)
		testkit.Run(t, "", "tar", "-C", source, "-xf", archive)
		testkit.Run(t, "", "install", "-D", "-m", "644", buildDeb(t, source, arch), old)
	}
	folder, disk := t.TempDir(), filepath.Join(t.TempDir(), "packages.ext4")
	testkit.Run(t, "", "cp", old, filepath.Join(folder, "old.deb"))
	testkit.Run(t, "", "cp", buildDeb(t, repository, arch), filepath.Join(folder, "new.deb"))
	testkit.Run(t, "", "mkfs.ext4", "-d", folder, disk, "64M")
	return disk
}

// buildDeb builds a source tree's package with that tree's own script.
func buildDeb(t *testing.T, source, arch string) string {
	dist := t.TempDir()
	testkit.Run(t, "", filepath.Join(source, "packaging", "release"), dist, "linux_"+arch)
	return testkit.Must(filepath.Glob(filepath.Join(dist, "*.deb")))[0]
}
