package folder

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// A folder on a read-only disk cannot have a socket, just when its logs are wanted most. The spare
// is in Linux's abstract namespace. That has no permissions, so each end checks who the other is.

func spareAddress(dir string) (address string, folder *syscall.Stat_t, err error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", nil, err
	}
	folder = info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("@edgelog/%d/%d", folder.Dev, folder.Ino), folder, nil
}

// mayUse reports whether the process at the other end could write to the folder.
func mayUse(folder *syscall.Stat_t, conn net.Conn) bool {
	var peer *syscall.Ucred
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { peer, _ = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED) })
	}
	const groupWrites = 0o020
	return peer != nil && (peer.Uid == 0 || peer.Uid == folder.Uid || int(peer.Uid) == os.Geteuid() ||
		peer.Gid == folder.Gid && folder.Mode&groupWrites != 0)
}

func dialSpare(ctx context.Context, dir string) (net.Conn, error) {
	address, folder, err := spareAddress(dir)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if err == nil && !mayUse(folder, conn) {
		return nil, errors.Join(errors.New("a stranger holds the folder's spare socket"), conn.Close())
	}
	return conn, err
}

type spareListener struct {
	net.Listener
	folder *syscall.Stat_t
}

func listenSpare(dir string) (net.Listener, error) {
	address, folder, err := spareAddress(dir)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", address)
	if err != nil {
		return nil, err
	}
	return spareListener{listener, folder}, nil
}

func (l spareListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || mayUse(l.folder, conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}
