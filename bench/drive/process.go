package drive

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// stopPatience is how long a process may take to close its files on a slow card.
const stopPatience = time.Minute

// A Process is a running store.
type Process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer // read only after exited
	exited chan struct{}
	err    error
}

// Spawn starts cmd and keeps its standard error for the message of a failure.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			said := bytes.TrimSpace(p.stderr.Bytes())
			p.err = fmt.Errorf("%s: %w\n%s", cmd.Path, err, said[max(0, len(said)-2000):])
		}
	}()
	return p, nil
}

// Exited is closed when the process has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns when the process has exited, with its last words if it failed.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// Stop asks the process to exit, and waits until it has.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it fails only if the process is gone
	defer time.AfterFunc(stopPatience, p.Kill).Stop()
	return p.Wait()
}

// Kill ends the process with no warning.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// exitError is nil while the process runs.
func (p *Process) exitError() error {
	select {
	case <-p.exited:
		return errors.Join(errors.New("the server exited"), p.err)
	default:
		return nil
	}
}

// Usage is what a process has taken so far. A figure that the system does not keep is 0:
// all of them without /proc, and Written on a kernel with no I/O accounting or on a RAM disk.
type Usage struct {
	CPU                    time.Duration
	Resident, PeakResident int64
	Written                int64 // bytes sent to storage, in whole pages, less the file system's journal
}

// Usage reads the kernel's accounts.
func (p *Process) Usage() Usage {
	read := func(name string) string {
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
		return string(content)
	}
	status := read("status")
	return Usage{
		CPU:          cpuTime(read("stat")),
		Resident:     numberAfter(status, "\nVmRSS:") << 10,
		PeakResident: numberAfter(status, "\nVmHWM:") << 10,
		Written:      numberAfter(read("io"), "\nwrite_bytes:"),
	}
}

func numberAfter(text, label string) (n int64) {
	_, rest, _ := strings.Cut(text, label)
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// cpuTime adds utime and stime, the 12th and 13th fields after the program's name.
func cpuTime(stat string) time.Duration {
	const tick = 10 * time.Millisecond
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.ParseInt(fields[11], 10, 64)
	system, _ := strconv.ParseInt(fields[12], 10, 64)
	return time.Duration(user+system) * tick
}
