//go:build linux

package vm

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

const (
	// The guest has two networks, each with one address at which it finds the test's servers. testdata/init gives it its own.
	siteHost   = "10.0.2.100"
	uplinkHost = "10.0.3.100"

	// patience only keeps a broken test from running for ever. Emulation is slow.
	patience = 6 * time.Minute
)

// boards has qemu's program and arguments for each processor, and the name of its console.
var boards = map[string]struct{ qemu, arguments, console string }{
	"amd64": {"qemu-system-x86_64", "-machine q35 -cpu qemu64", "ttyS0"},
	"arm64": {"qemu-system-aarch64", "-machine virt -cpu cortex-a53", "ttyAMA0"},
}

// A machine is the gateway's hardware: one processor, 256 MB of memory, a system disk, and a card for the records.
type machine struct {
	t                    *testing.T
	arch, fileSystem     string
	system, packages     string // from buildSystem and buildPackages
	folder               string // of its disks and its console's log
	sitePorts, farPorts  []string
	httpPort, syslogPort string // on the host's loopback, leading to the guest's 9480 and 514

	qemu    *exec.Cmd
	shell   io.Writer
	replies *bufio.Reader
}

// makeDisks makes the disks, each as an empty qcow2 layer over a fixed image. qemu keeps a layer's table of blocks in its
// own memory until the guest flushes the disk. So killing it loses the guest's page cache, and also each block that was
// written for the first time since the last flush, as a card's own cache would.
func (m *machine) makeDisks() {
	blank := filepath.Join(m.folder, "blank")
	testkit.Run(m.t, "", "truncate", "-s", "512M", blank)
	testkit.Run(m.t, "", "mkfs."+m.fileSystem, blank)
	for name, base := range map[string]string{"system": filepath.Join(m.system, "root.ext4"), "card": blank, "packages": m.packages, "spare": blank} {
		testkit.Run(m.t, "", "qemu-img", "create", "-f", "qcow2", "-o", "cluster_size=4096", "-F", "raw", "-b", base, filepath.Join(m.folder, name))
	}
}

// network returns qemu's arguments for a network on which the guest reaches nothing but these ports of the host's loopback.
func network(name, host string, ports []string, more string) []string {
	options := fmt.Sprintf("user,id=%s,restrict=on,ipv6=off,net=%s/24%s", name, host, more)
	for _, port := range ports {
		options += fmt.Sprintf(",guestfwd=tcp:%s:%s-cmd:socat -lf/dev/null - TCP:127.0.0.1:%[2]s", host, port)
	}
	return []string{"-netdev", options, "-device", "virtio-net-pci,romfile=,netdev=" + name}
}

// powerOn boots with the hardware clock at the given time, and returns once systemd has started the service, if there is one.
func (m *machine) powerOn(clock time.Time) {
	board := boards[m.arch]
	arguments := slices.Concat(
		strings.Fields(board.arguments),
		strings.Fields("-nodefaults -display none -no-reboot -accel tcg -smp 1 -m 256M -device virtio-rng-pci"),
		strings.Fields("-chardev stdio,id=shell,signal=off -device virtio-serial-pci -device virtserialport,chardev=shell"),
		[]string{
			"-kernel", filepath.Join(m.system, "kernel"), "-initrd", filepath.Join(m.system, "initrd"),
			"-append", fmt.Sprintf("console=%s quiet panic=-1 cryptomgr.notests card=%s", board.console, m.fileSystem),
			"-serial", "file:" + filepath.Join(m.folder, "console"),
			"-rtc", "base=" + clock.UTC().Format("2006-01-02T15:04:05"),
		},
		network("site", siteHost, m.sitePorts, fmt.Sprintf(",hostfwd=tcp:127.0.0.1:%s-:9480,hostfwd=tcp:127.0.0.1:%s-:514", m.httpPort, m.syslogPort)),
		network("uplink", uplinkHost, m.farPorts, ""),
	)
	for _, disk := range []string{"system", "card", "packages", "spare"} { // vda to vdd
		arguments = append(arguments, "-device", "virtio-blk-pci,drive="+disk,
			"-drive", fmt.Sprintf("if=none,id=%s,format=qcow2,cache=writeback,file=%s", disk, filepath.Join(m.folder, disk)))
	}
	m.qemu = exec.Command(testkit.Program(m.t, board.qemu), arguments...)
	m.qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	m.qemu.Stderr = os.Stderr
	m.shell = testkit.Must(m.qemu.StdinPipe())
	m.replies = bufio.NewReader(testkit.Must(m.qemu.StdoutPipe()))
	testkit.Check(m.t, m.qemu.Start())
	m.readUntil("ready")
}

// cutPower kills qemu.
func (m *machine) cutPower() {
	if m.qemu != nil {
		_ = m.qemu.Process.Kill()
		_ = m.qemu.Wait()
		m.qemu = nil
	}
}

// try runs a script as root in the guest.
func (m *machine) try(script string) (output string, ok bool) {
	m.t.Helper()
	const marker = "-- exit code "
	_, err := fmt.Fprintf(m.shell, "(set -e\n%s\n) </dev/null; printf '\\n%%s\\n' \"%s$?\"\n", script, marker)
	testkit.Check(m.t, err)
	output, code := m.readUntil(marker)
	return strings.TrimSpace(output), code == "0"
}

// run is try for a script that must succeed.
func (m *machine) run(script string) string {
	m.t.Helper()
	output, ok := m.try(script)
	if !ok {
		m.t.Fatalf("in the guest, this failed:\n%s\n%s", script, output)
	}
	return output
}

// appendTo adds text to a file of the guest.
func (m *machine) appendTo(path, text string) {
	m.t.Helper()
	m.run(fmt.Sprintf("cat >>%s <<'END'\n%s\nEND\nsync %[1]s", path, strings.TrimSpace(text)))
}

// readUntil returns what the guest's shell prints before a line that starts with marker, and the rest of that line.
func (m *machine) readUntil(marker string) (before, rest string) {
	m.t.Helper()
	process := m.qemu.Process
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	var output strings.Builder
	for {
		line, err := m.replies.ReadString('\n')
		if err != nil {
			m.cutPower()
			console, _ := os.ReadFile(filepath.Join(m.folder, "console"))
			m.t.Fatalf("the guest has stopped or hangs. Its shell said:\n%s\nIts console said:\n%s", &output, console)
		}
		if rest, found := strings.CutPrefix(line, marker); found {
			return output.String(), strings.TrimSpace(rest)
		}
		output.WriteString(line)
	}
}

// await waits until missing, which says what is still lacking, returns nil.
func await(t *testing.T, missing func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(time.Second) {
		err := missing()
		if err == nil {
			return
		} else if time.Since(start) > patience/2 {
			t.Fatal(err)
		}
	}
}
