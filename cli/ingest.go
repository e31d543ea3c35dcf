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
	"edgelog/internal/api/client"
	"edgelog/internal/parse"
	"edgelog/internal/source/unpack"
	"edgelog/internal/source/wire"
	"edgelog/internal/text/charset"
	"edgelog/store"
)

// fileWindow is the largest zstd window that a file may have: 'zstd -20' and below.
const fileWindow = 32 << 20

var errInterrupted = errors.New("interrupted")

func ingestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ingest [FILE...]",
		Short: "Store JSON, syslog, logfmt, CSV or text from files or standard input",
		Long: `Store JSON, syslog, logfmt, CSV, line protocol or text from files (also gzip and zstd) or standard input.

The time, device, level and message are found under their usual keys, or in a line's prefix; --dry-run
shows how. A stack trace stays with its record, and what does not parse is kept as text.

Given a file again, ingest stores only what is missing: what an interrupted run left, or what has been
added since. Exit code 0 means that every record is on flash; 3, that some line or file was not stored.`,
		Example: `  edgelog ingest pump.jsonl meters.jsonl.gz
  journalctl -f -o json | edgelog ingest
  edgelog ingest --device esp32-kitchen --format text console.log
  edgelog ingest --dry-run --time-format '%d/%m/%Y %H:%M' export.csv
  edgelog ingest --pattern '^(?P<time>\S+) \|(?P<level>\w)\| (?P<msg>.*)' plc.log
  edgelog ingest --device-key id.orig_h --stream dns dns.jsonl.zst`,
	}
	params := addParams(cmd, api.IngestParams)
	job := &ingestJob{params: params, format: addReportFormat(cmd)}
	cmd.Flags().BoolVar(&job.summary.isDry, "dry-run", false, "show how the first records would be read, and store nothing")
	cmd.Flags().BoolVar(&job.again, "again", false, "store a file's records even if an earlier run did")
	cmd.MarkFlagsMutuallyExclusive("again", "idempotency-key")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		job.zone = params.Get("timezone")
		if job.summary.toRepeat = "add --again"; params.Get("idempotency_key") != "" {
			job.summary.toRepeat = "give another --idempotency-key"
		}
		passZone(params)
		var in api.Ingest
		if err := decodeFlags(api.IngestParams, params, &in); err != nil {
			return err
		}
		in.Profile = "" // only the gateway knows all its profiles
		if err := cmp.Or(in.Check(), store.CheckStreamName(cmp.Or(in.Stream, store.DefaultStream))); err != nil {
			return usageError{err}
		}
		if len(paths) == 0 {
			paths = []string{"-"}
			if isTerminal(os.Stdin) {
				notef("Reading records from the keyboard; end with Ctrl-D.")
			}
		}
		if job.progress = newProgress(paths); job.summary.isDry {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			job.read = func(_ context.Context, path string, input io.Reader, params url.Values) error {
				return job.preview(cfg, path, input, params)
			}
			return job.run(cmd.Context(), paths)
		}
		return withClient(cmd, creating, func(c *client.Client) error {
			job.client, job.read = c, job.send
			return job.run(cmd.Context(), paths)
		})
	}
	return cmd
}

type ingestJob struct {
	client   *client.Client
	read     func(ctx context.Context, path string, input io.Reader, params url.Values) error
	params   url.Values
	again    bool
	zone     string // only if it was asked for: TZ may differ between two runs that mean the same
	format   *reportFormat
	progress *progress
	summary  ingestSummary
}

func (j *ingestJob) run(ctx context.Context, paths []string) error {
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
	if err := cmp.Or(failure, j.summary.print(j.format)); err != nil {
		return err
	}
	if unread > 0 || j.summary.Refused > 0 || interrupted.Err() != nil {
		return errPartial
	}
	return nil
}

// readAll is for a command whose answer needs every file, so it stops at the first that cannot be read.
func (j *ingestJob) readAll(ctx context.Context, paths []string) error {
	for _, path := range paths {
		err := j.ingestFile(ctx, path)
		j.progress.clear()
		if bad, ok := errors.AsType[*client.ReadError](err); ok {
			reportUnread(path, bad)
			return errFailed
		} else if err != nil {
			return fmt.Errorf("%s: %w", inputName(path), err)
		}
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
	if err == nil {
		lines, err = charset.Reader(lines, j.params.Get("encoding"))
	}
	if err != nil {
		return &client.ReadError{Line: 1, Cause: err}
	}
	if format := j.params.Get("format"); format == "" || format == string(parse.Auto) {
		lines = wire.FlattenOTLP(lines)
	}
	return j.read(context.WithoutCancel(interrupted), path, lines, j.paramsOf(path, file))
}

// paramsOf adds what a file's name says to the user's parameters.
func (j *ingestJob) paramsOf(path string, file *os.File) url.Values {
	params, name := maps.Clone(j.params), baseName(path)
	params.Del("encoding") // the input is decoded before it is sent
	if params.Get("device") == "" {
		params.Set("device", name)
		params.Set("device_is_default", "true")
	}
	if kind := strings.ToLower(filepath.Ext(name)); params.Get("format")+params.Get("pattern") == "" && (kind == ".csv" || kind == ".tsv") {
		params.Set("format", string(parse.CSV))
	}
	if context := contextOf(file); context != "" {
		params.Set("context", string(context))
	}
	// Equal lines in another file, or from a pipe, are real repeats.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && path != "-" && !j.again && params.Get("idempotency_key") == "" {
		host, _ := os.Hostname()
		place, _ := filepath.Abs(path)
		target, _ := filepath.EvalSymlinks(place)
		params.Set("idempotency_key", host+":"+cmp.Or(target, place))
	}
	return params
}

// contextOf looks at both ends of a file. It finds nothing in a pipe or a compressed file.
func contextOf(file *os.File) parse.Context {
	const endBytes = 8 << 10
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	start, end := make([]byte, min(info.Size(), endBytes)), make([]byte, min(info.Size(), endBytes))
	_, startErr := file.ReadAt(start, 0)
	if _, err := file.ReadAt(end, info.Size()-int64(len(end))); err != nil || startErr != nil {
		return "" // reading the file will say why
	}
	return parse.FileContext(start, end)
}

func baseName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(inputName(path)), ".gz"), ".zst")
}

func (j *ingestJob) send(ctx context.Context, path string, input io.Reader, params url.Values) error {
	return j.client.Ingest(ctx, baseName(path)+"\x00"+j.zone, input, params, func(result store.AppendResult) {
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
