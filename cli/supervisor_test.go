package cli

import (
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWatchdogIsFedOnlyWhenTheStoreAnswers(t *testing.T) {
	dir, err := os.MkdirTemp("", "notify") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	address := &net.UnixAddr{Name: filepath.Join(dir, "socket")}
	systemd, err := net.ListenUnixgram("unixgram", address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = systemd.Close() }()
	t.Setenv("NOTIFY_SOCKET", address.Name)
	t.Setenv("WATCHDOG_USEC", "3000")
	t.Setenv("WATCHDOG_PID", "")
	hears := func(want string, within time.Duration) {
		t.Helper()
		message := make([]byte, 100)
		_ = systemd.SetReadDeadline(time.Now().Add(within))
		n, _ := systemd.Read(message)
		if got := string(message[:max(n, 0)]); got != want {
			t.Fatalf("systemd heard %q; want %q", got, want)
		}
	}

	answers := make(chan struct{})
	announceStop := announceReady(t.Context(), func() { <-answers }, slog.New(slog.DiscardHandler))
	hears("READY=1", time.Minute)
	for range 3 {
		hears("", 30*time.Millisecond)
		answers <- struct{}{}
		hears("WATCHDOG=1", time.Minute)
	}
	announceStop()
	hears("STOPPING=1", time.Minute)
}
