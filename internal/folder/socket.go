package folder

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"edgelog/internal/vfs"
)

const (
	socketName = "socket"

	// maxSocketPath is what every system takes; Linux allows 107 bytes, and macOS 103.
	maxSocketPath = 100
)

// DialHolder connects to the holder of a folder, and fails if there is none.
func DialHolder(ctx context.Context, dir string) (net.Conn, error) { return dialSocket(ctx, dir) }

func dialSocket(ctx context.Context, dir string) (conn net.Conn, err error) {
	err = withSocketPath(dir, func(path string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		if spare, err := dialSpare(ctx, dir); err == nil {
			return spare, nil
		}
	}
	return conn, err
}

// A socket is removed by its real path, and once.
type socket struct {
	*net.UnixListener
	remove func() error
}

func (s socket) Close() error { return errors.Join(s.remove(), s.UnixListener.Close()) }

func listenSocket(dir string) (net.Listener, error) {
	listener, err := listenInFolder(dir)
	if err != nil {
		if spare, err := listenSpare(dir); err == nil {
			return spare, nil
		}
	}
	return listener, err
}

// listenInFolder needs the folder's lock, so a socket that is already there was left by a crash.
func listenInFolder(dir string) (net.Listener, error) {
	path := filepath.Join(dir, socketName)
	var disk vfs.FS
	if err := disk.Remove(path); err != nil {
		return nil, err
	}
	s := socket{remove: sync.OnceValue(func() error { return disk.Remove(path) })}
	err := withSocketPath(dir, func(path string) (err error) {
		// Private to owner and group from the start: a chmod would come late, and follow links.
		defer syscall.Umask(syscall.Umask(0o007))
		s.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	s.SetUnlinkOnClose(false)
	if err := vfs.InheritOwner(path); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// withSocketPath calls use with a path to the folder's socket that is short enough to be an address.
func withSocketPath(dir string, use func(path string) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if path := filepath.Join(dir, socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "edgelog") // $TMPDIR may be long itself
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(short) }()
	link := filepath.Join(short, "data")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}

// A pipeListener connects a holder to itself.
type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newPipeListener() *pipeListener {
	return &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *pipeListener) dial() (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
