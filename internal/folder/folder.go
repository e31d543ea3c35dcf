// Package folder shares a data folder between processes.
//
// Whichever process has the folder's lock is its holder: it opens the store and serves the API on
// a socket in the folder. Every command is a client of the holder, which may be itself. A holder
// can let go at any time, since a client whose connection ends dials again and resumes.
package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/server"
	"edgelog/store"
)

const (
	// lockWait outlasts a holder that is replaying or sealing on a slow card, with its socket down.
	lockWait = time.Minute
	lockPoll = 2 * time.Millisecond

	// yieldTime is how long a command that handed the folder to serve leaves the lock alone.
	yieldTime = 2 * time.Second
)

// A Folder is a command's way to the API of a data folder.
type Folder struct {
	config  *config.Config
	log     *slog.Logger
	mounted server.Options

	mu         sync.Mutex
	holder     *Holder // nil unless this process holds the folder
	yieldUntil time.Time
	closed     bool
	suspends   chan os.Signal
}

// New touches nothing until Dial.
func New(cfg *config.Config, log *slog.Logger) *Folder { return &Folder{config: cfg, log: log} }

// Mount has the folder, which must be new and private, answer for other gateways.
func (f *Folder) Mount(options server.Options) { f.mounted = options }

// Dial connects to the folder's holder, and becomes the holder if there is none.
func (f *Folder) Dial(ctx context.Context) (conn net.Conn, err error) {
	err = whileLocked(ctx, f.config.Data, func() error {
		conn, err = f.dialOnce(ctx)
		return err
	})
	return conn, err
}

func (f *Folder) dialOnce(ctx context.Context) (net.Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, net.ErrClosed
	}
	if f.holder == nil {
		if conn, err := dialSocket(ctx, f.config.Data); err == nil || errors.Is(err, fs.ErrPermission) {
			return conn, err
		}
		if time.Now().Before(f.yieldUntil) {
			return nil, store.ErrLocked
		}
		holder, err := hold(f.config, f.mounted, f.log, f.yield)
		if err != nil {
			return nil, err
		}
		f.holder = holder
		f.watchSuspends()
	}
	return f.holder.own.dial()
}

// yield lets go of the folder because serve wants it.
func (f *Folder) yield() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.releaseEarly()
	f.yieldUntil = time.Now().Add(yieldTime)
}

// watchSuspends lets go of the folder on Ctrl-Z: a stopped holder would hang every other command.
func (f *Folder) watchSuspends() {
	if f.suspends != nil {
		return
	}
	f.suspends = make(chan os.Signal, 1)
	signal.Notify(f.suspends, syscall.SIGTSTP)
	go func() {
		for range f.suspends {
			f.mu.Lock()
			f.releaseEarly()
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			time.Sleep(100 * time.Millisecond) // the stop may lag the call, and Dial must not slip in
			f.mu.Unlock()
		}
	}()
}

func (f *Folder) releaseEarly() {
	if err := f.release(); err != nil {
		f.log.Warn("cannot close the data folder cleanly", "error", err)
	}
}

func (f *Folder) release() error {
	holder := f.holder
	if f.holder = nil; holder == nil {
		return nil
	}
	return holder.Close()
}

// Close lets go of the folder if this process holds it.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.suspends != nil && !f.closed {
		signal.Stop(f.suspends)
		close(f.suspends)
	}
	f.closed = true
	return f.release()
}

func adviceOnDenial(dir string) string {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("create %s for this user, or name another folder with --data", dir)
	case err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid():
		return fmt.Sprintf("this user owns the folder, and must be able to read and write all that is in it: sudo chown -R %d %s", os.Geteuid(), dir)
	}
	return fmt.Sprintf("run it as the owner of %s or with sudo, or name another folder with --data", dir)
}

// whileLocked repeats try for as long as it finds the folder locked.
func whileLocked(ctx context.Context, dir string, try func() error) error {
	for start := time.Now(); time.Since(start) < lockWait; {
		err := try()
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%w\n%s", err, adviceOnDenial(dir))
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}
		select {
		case <-time.After(lockPoll + time.Since(start)/20):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return fmt.Errorf("another process holds %[1]s and does not answer on its socket: 'fuser %[1]s/lock' names it", dir)
}
