package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// makeScratch makes a temporary folder, named for what it is for.
func makeScratch(purpose string) (string, error) {
	dir, err := os.MkdirTemp("", "edgelog-"+purpose+"-")
	if err != nil {
		return "", noScratch(err)
	}
	return dir, nil
}

func noScratch(err error) error {
	return fmt.Errorf("%w\nname a folder for scratch files in TMPDIR", err)
}

// removeAtExit removes a folder when the function that it returns is called, or a signal ends the process.
func removeAtExit(dir string) func() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if received, ok := <-signals; ok {

			_ = os.RemoveAll(dir)
			signal.Reset()
			_ = syscall.Kill(os.Getpid(), received.(syscall.Signal))
		}
	}()
	return func() {
		_ = os.RemoveAll(dir)
		signal.Stop(signals)
		close(signals)
	}
}
