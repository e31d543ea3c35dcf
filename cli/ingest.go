package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/client"
	"edgelog/internal/unpack"
	"edgelog/store"
)

// fileWindow is the largest zstd window that a file may have: 'zstd -20' and below.
const fileWindow = 32 << 20

var errInterrupted = errors.New("interrupted")

func ingestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ingest [FILE...]",
		Short: "Store JSON lines or text from files or standard input",
		Long: `Store JSON lines or text, one record a line, from files (also gzip and zstd) or standard input.

The time, device, level and message are found under their usual keys. A line that does not parse
is kept as text. Exit code 0 means that every record is on flash; 3, that some line or file was not stored.`,
		Example: `  edgelog ingest pump.jsonl meters.jsonl.gz
  journalctl -f -o json | edgelog ingest
  edgelog ingest --device esp32-kitchen --format text console.log
  edgelog ingest --device-key id.orig_h --stream dns dns.jsonl.zst`,
	}
	params := addParams(cmd, api.IngestParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		passZone(params)
		if err := decodeFlags(api.IngestParams, params, &api.Ingest{}); err != nil {
			return err
		}
		if len(paths) == 0 {
			paths = []string{"-"}
			if isTerminal(os.Stdin) {
				notef("Reading records from the keyboard; end with Ctrl-D.")
			}
		}
		return withClient(cmd, creating, func(c *client.Client) error {
			job := &ingestJob{client: c, params: params, progress: newProgress(paths)}
			return job.run(cmd.Context(), paths, format)
		})
	}
	return cmd
}

type ingestJob struct {
	client   *client.Client
	params   url.Values
	progress *progress
	summary  ingestSummary
}

func (j *ingestJob) run(ctx context.Context, paths []string, format *reportFormat) error {
	interrupted, stop := untilStopped(ctx)
	defer stop()
	var failure error
	unread := 0
	for _, path := range paths {
		err := j.ingestFile(interrupted, path)
		j.progress.clear()
		if bad, ok := errors.AsType[*client.ReadError](err); ok {
			unread++
			reportUnread(path, bad)
		} else if failure = err; failure != nil {
			break
		}
		if interrupted.Err() != nil {
			break
		}
	}
	if j.summary.replies == 0 && (failure != nil || unread > 0) {
		return cmp.Or(failure, errFailed)
	}
	if err := cmp.Or(failure, j.summary.print(format)); err != nil {
		return err
	}
	if unread > 0 || j.summary.Refused > 0 || interrupted.Err() != nil {
		return errPartial
	}
	return nil
}

// ingestFile fails with a client.ReadError if the fault is the file's.
// Once interrupted it reads no more, but stores what it has read.
func (j *ingestJob) ingestFile(interrupted context.Context, path string) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return &client.ReadError{Line: 1, Cause: err}
		}
		defer func() { _ = file.Close() }()
	}
	raw := interruptible(interrupted, file)
	defer func() { _ = raw.Close() }()
	packing, lines, err := unpack.Sniff(j.progress.counting(raw))
	if err == nil {
		lines, err = unpack.Reader(lines, packing, fileWindow)
	}
	if err != nil {
		return &client.ReadError{Line: 1, Cause: err}
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(inputName(path)), ".gz"), ".zst")
	params := maps.Clone(j.params)
	if params.Get("device") == "" {
		params.Set("device", name)
	}
	return j.client.Ingest(context.WithoutCancel(interrupted), name, lines, params, func(result store.AppendResult) {
		j.progress.clear()
		j.summary.add(inputName(path), result)
		j.progress.draw(j.summary.Accepted)
	})
}

// interruptible lets ctx end a read that blocks, as one from a quiet pipe does.
func interruptible(ctx context.Context, source io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	forget := context.AfterFunc(ctx, func() { w.CloseWithError(errInterrupted) })
	go func() {
		defer forget()
		_, err := io.Copy(w, source)
		w.CloseWithError(err)
	}()
	return r
}

func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

func reportUnread(path string, bad *client.ReadError) {
	cause := bad.Cause
	if named, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = named.Err
	}
	switch {
	case errors.Is(cause, io.ErrUnexpectedEOF):
		cause = errors.New("the compressed data is cut short")
	case errors.Is(cause, unpack.ErrWindow):
		cause = fmt.Errorf("unpacking it takes over %d MiB of memory: pipe it through 'zstd -dc'", fileWindow>>20)
	}
	if bad.Line == 1 {
		notef("%s: %v", inputName(path), cause)
	} else {
		notef("%s:%d: %v; the lines before this one were read", inputName(path), bad.Line, cause)
	}
}
