package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"edgelog/internal/parse"
)

const (
	readBytes = 32 << 10
	// maxComplaintBytes cuts what journalctl says on standard error.
	maxComplaintBytes = 400
)

var errHidden = errors.New("this user may read only its own entries of the journal: add it to the group systemd-journal, and restart edgelog")

// journalctl runs the program, and passes it each entry as JSON until take returns false.
func (r *reader) journalctl(ctx context.Context, args []string, started func(), take func(entry []byte) bool) error {
	// Without --merge, newer versions follow only the current boot.
	common := []string{"--output=json", "--no-pager", "--merge"}
	if r.source.Directory != "" {
		common = append(common, "--directory="+r.source.Directory)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, "journalctl", append(common, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // ours may hold secrets, and settings that colour the output
	said := &complaints{reader: r}
	cmd.Stderr, cmd.WaitDelay = said, time.Second
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot run journalctl: %w", err)
	}
	if started != nil {
		started()
	}
	if err = r.readEntries(output, take); err != io.EOF {
		stop()
		_ = cmd.Wait() // it was killed
		return err
	}
	if err = cmd.Wait(); err != nil {
		return fmt.Errorf("journalctl failed: %s", cmp.Or(said.last, err.Error()))
	}
	return nil
}

// readEntries returns nil if take has had enough. It drops a last line that has no end, which the next run reads again.
func (r *reader) readEntries(output io.Reader, take func(entry []byte) bool) error {
	lines := bufio.NewReaderSize(output, readBytes)
	for {
		line, err := lines.ReadSlice('\n')
		var long []byte // not reused, so that one long entry leaves no large buffer behind
		for ; errors.Is(err, bufio.ErrBufferFull); line, err = lines.ReadSlice('\n') {
			if len(long) <= parse.MaxRecordBytes {
				long = append(long, line...)
			}
		}
		if err != nil {
			return err
		}
		if line = line[:len(line)-1]; long != nil {
			line = append(long, line...)
		}
		switch {
		case len(line) > parse.MaxRecordBytes:
			r.feed.Refuse("the journal", parse.TooLong)
		case bytes.HasPrefix(line, []byte("{")) && !take(line):
			return nil
		}
	}
}

// complaints shows in the source's status what journalctl writes to standard error.
type complaints struct {
	*reader
	last string
}

func (c *complaints) Write(text []byte) (int, error) {
	c.last = strings.Join(strings.Fields(string(text[:min(len(text), maxComplaintBytes)])), " ")
	if strings.Contains(c.last, "not seeing messages") {
		c.feed.Problem("access", errHidden)
	} else {
		c.feed.Warn("journalctl says: %s", c.last)
	}
	return len(text), nil
}
