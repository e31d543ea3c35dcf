package bench

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"edgelog/internal/text/units"
)

// A Machine is the hardware that figures were taken on. What the system does not tell is empty.
type Machine struct {
	Model       string `json:"model,omitempty"`
	CPU         string `json:"cpu,omitempty"`
	Cores       int    `json:"cores"`
	MemoryBytes int64  `json:"memory_bytes,omitempty"`
	Platform    string `json:"platform"`
	Kernel      string `json:"kernel,omitempty"`
}

// ThisMachine asks the kernel.
func ThisMachine() Machine {
	cpus := systemFile("/proc/cpuinfo")
	var memoryKiB int64
	_, _ = fmt.Sscan(entry(systemFile("/proc/meminfo"), "MemTotal"), &memoryKiB)
	return Machine{
		Model:       cmp.Or(systemFile("/sys/firmware/devicetree/base/model"), systemFile("/sys/class/dmi/id/product_name")),
		CPU:         cmp.Or(entry(cpus, "model name"), entry(cpus, "Hardware")),
		Cores:       runtime.NumCPU(),
		MemoryBytes: memoryKiB << 10,
		Platform:    runtime.GOOS + "/" + runtime.GOARCH,
		Kernel:      systemFile("/proc/sys/kernel/osrelease"),
	}
}

func (m Machine) String() string {
	memory := ""
	if m.MemoryBytes > 0 {
		memory = units.FormatSize(m.MemoryBytes)
	}
	parts := []string{m.Model, m.CPU, units.Count(m.Cores, "core"), memory, strings.TrimSpace(m.Platform + " " + m.Kernel)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func systemFile(path string) string {
	content, _ := os.ReadFile(path)
	return strings.Trim(string(content), "\x00\n ")
}

// entry gives the value of the first "name: value" line.
func entry(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
