package follow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
)

const (
	maxPorts = 64
	// A port's buffer starts at portBytes, which is over a second at 115200 baud.
	portBytes = 16 << 10
	// promptAfter is how long a line from a port waits for its end. A prompt or a crash has none.
	promptAfter = 3 * time.Second
)

// A port is a serial port or a named pipe. What is read from it is gone, so it has no position.
type port struct{ ended atomic.Pointer[portEnd] }

type portEnd struct {
	when time.Time
	err  error
}

// attach starts reading a port, unless it is being read or has only just failed.
func (w *follower) attach(found foundFile) error {
	isPipe := found.Mode().Type() == fs.ModeNamedPipe
	if !isPipe && (found.Mode()&fs.ModeCharDevice == 0 || !isSerialName(found.path)) {
		return cannotFollow(found.origin, errors.New("it is not a file, a serial port or a named pipe: leave it out with exclude"))
	}
	for path, p := range w.ports {
		if end := p.ended.Load(); end != nil && time.Since(end.when) >= retryAfter {
			delete(w.ports, path)
		}
	}
	if p := w.ports[found.path]; p != nil {
		if end := p.ended.Load(); end != nil {
			w.scanWithin(retryAfter)
			return cannotFollow(found.origin, end.err)
		}
		return nil
	}
	if len(w.ports) >= maxPorts {
		return cannotFollow(found.origin, fmt.Errorf("%d ports are open already", maxPorts))
	}
	handle, err := openPort(found.path, isPipe, w.source.Baud)
	if err != nil {
		w.scanWithin(retryAfter)
		return cannotFollow(found.origin, err)
	}
	p, device := new(port), w.deviceOf(found.origin)
	w.ports[found.path] = p
	w.portReaders.Go(func() {
		err := w.readPort(handle, found.origin, device)
		_ = handle.Close()
		p.ended.Store(&portEnd{time.Now(), err})
		w.portEnded.Notify()
	})
	return nil
}

// isSerialName keeps a wide glob from opening other devices: just opening /dev/watchdog arms it.
func isSerialName(path string) bool {
	return filepath.Base(filepath.Dir(path)) == "pts" || slices.ContainsFunc([]string{"tty", "rfcomm", "cu."},
		func(start string) bool { return strings.HasPrefix(filepath.Base(path), start) })
}

func openPort(path string, isPipe bool, baud int) (*os.File, error) {
	if isPipe { // as a writer too, so that it does not end when its writers do
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	raw, err := handle.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { // it fails only once the file is closed
			// Raw, or the port would echo the device's log back into its shell.
			if _, err = term.MakeRaw(int(fd)); err == nil {
				err = setLine(int(fd), baud)
			}
		})
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

func (w *follower) readPort(handle *os.File, origin, device string) error {
	defer context.AfterFunc(w.ctx, func() { _ = handle.SetReadDeadline(time.Now()) })()
	var (
		data       = make([]byte, 0, portBytes)
		state      parse.Context
		heard, due time.Time
	)
	for {
		_ = handle.SetReadDeadline(due)
		n, err := 0, w.ctx.Err()
		if err == nil {
			n, err = handle.Read(data[len(data):cap(data)])
		}
		data = data[:len(data)+n]
		if n > 0 {
			heard, due = time.Now(), sooner(due, time.Now().Add(feed.Linger))
		}
		if err == nil && len(data) < cap(data) {
			continue
		}
		failed, flow := err != nil && !errors.Is(err, os.ErrDeadlineExceeded), parse.Flowing
		switch silence := time.Since(heard); {
		case failed, silence >= promptAfter:
			flow = parse.Ended
		case silence >= quietAfter:
			flow = parse.Quiet
		}
		batch := w.newBatch(origin, device)
		batch.Context = state
		if length, next := parse.Cut(data, &batch.Options, flow); length > 0 {
			batch.Lines, state = data[:length], next
			if err := w.feed.Write(batch, nil); err != nil {
				return err
			}
			data = append(data[:0], data[length:]...)
			if len(data) < portBytes && cap(data) > 2*portBytes {
				data = slices.Clone(data)
			}
		}
		data, due = slices.Grow(data, portBytes/2), (time.Time{})
		if failed {
			return err
		} else if len(data) > 0 {
			due = time.Now().Add(quietAfter)
		}
	}
}
