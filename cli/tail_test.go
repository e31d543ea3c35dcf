package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

func (p *process) prints(text string) {
	p.site.Helper()
	p.site.eventually(text, func() bool { return strings.Contains(p.out.String(), text) })
}

// The folder goes from tail to serve and back, while records arrive with ever older stamps.
func TestTailOutlastsEveryHolder(t *testing.T) {
	testkit.Slow(t)
	s := newSite(t)
	sent := "first\n"
	s.ingest(sent).exits(0)
	tail := s.command("tail", "-o", "raw").start()
	tail.prints(sent)

	writer, pipe := s.follow("second\n")
	sent += "second\n"
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 0; ; n++ {
			line := fmt.Sprintf(`{"ts":%d,"n":%d}`+"\n", 1740787200-n, n)
			if _, err := pipe.Write([]byte(line)); err != nil {
				return
			}
			sent += line
			select {
			case <-stop:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	grows := func() {
		before := len(tail.out.String())
		s.eventually("more records", func() bool { return len(tail.out.String()) > before })
	}
	tail.prints(`"n":0}`)
	service, _ := s.serve()
	grows()
	service.stop()
	grows()
	close(stop)
	<-stopped
	s.write(pipe, "last\n")
	s.must(pipe.Close())
	writer.exits(0)

	tail.prints("last\n")
	tail.signal(os.Interrupt)
	s.sameLines(tail.exits(0), sent+"last\n")
	if stored := strings.Count(s.all(), "\n"); stored != strings.Count(sent, "\n")+1 {
		t.Errorf("the folder has %d records", stored)
	}
}

func TestSuspendedTailCatchesUpOnWhatWasSealed(t *testing.T) {
	s := newSite(t)
	s.ingest("first\n").exits(0)
	tail := s.command("tail", "-o", "raw").start()
	tail.prints("first\n")
	tail.signal(syscall.SIGTSTP)
	s.eventually("the folder to be free", func() bool {
		_, err := os.Stat(filepath.Join(s.data, "socket"))
		return err != nil
	})
	missed := numbered("missed", 20_000)
	s.ingest(missed).exits(0)
	s.run("compact")
	s.eventually("the missed records", func() bool {
		tail.signal(syscall.SIGCONT)
		return len(tail.out.String()) >= len("first\n"+missed)
	})
	tail.signal(os.Interrupt)
	s.sameLines(tail.exits(0), "first\n"+missed)
}

func TestQuietTailEndsWithItsReader(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere poll may not report a closed pipe, and the next write does")
	}
	s := newSite(t)
	s.ingest("only\n").exits(0)
	tail := s.command("tail")
	tail.Stdout = nil
	out, err := tail.StdoutPipe()
	s.must(err)
	tail.start()
	_, err = out.Read(make([]byte, 1))
	s.must(err)
	s.must(out.Close())
	tail.exits(0)
}
