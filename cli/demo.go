package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
)

const (
	demoPort   = 9480
	demoSample = "site.jsonl"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Take a tour with sample logs",
		Long: `Load six weeks of a made-up site's logs into a scratch folder, move the old ones to a cold tier,
and track down two faults. Then serve them until Ctrl-C, which removes the folder.

Your own records and settings are not used.`,
		Args: cobra.NoArgs,
	}
	noServe := cmd.Flags().Bool("no-serve", false, "stop after the tour")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flag("data").Changed {
			return usagef("demo works in a scratch folder of its own, so it takes no --data")
		}
		var d demo
		if d.Edgelog, err = ownServer(cmd); err != nil {
			return err
		}
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		if d.scratch, err = os.MkdirTemp("", "edgelog-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(d.scratch)) }()
		if err = d.tour(ctx); err == nil && !*noServe {
			err = d.serve(ctx)
		}
		if ctx.Err() != nil {
			return nil // Ctrl-C is how a demo ends
		}
		return err
	}
	return cmd
}

// A demo runs real commands, each as a process of its own.
type demo struct {
	*drive.Edgelog
	scratch string
}

// A scene is a command and why one would run it.
type scene struct {
	why  string
	args []string
}

func (d demo) data() string { return filepath.Join(d.scratch, "data") }

func (d demo) scenes() []scene {
	const pump, door = workload.RebootingPump, workload.DrainedDoor
	tier := url.URL{Scheme: "file", Path: filepath.Join(d.scratch, "cold")}
	return []scene{
		{"Load six weeks of logs. There is no schema to declare.", []string{"ingest", demoSample}},
		{"Pack them, as 'serve' does by itself.", []string{"compact"}},
		{"Move the old ones to a cold tier: a folder here, MinIO, S3 or OSS in the field.", []string{"flush", "--cold", tier.String(), "--older-than", "14d"}},
		{"Which kinds of message are new this week?", []string{"patterns", "--new-since", "7d", "--level", "warn"}},
		{"A pump is crashing. What comes just before?", []string{"query", "--level", "fatal", "--limit", "1", "-B", "3"}},
		{"When did it get that firmware?", []string{"query", "installed firmware", "--device", pump}},
		{"Has any device gone quiet?", []string{"devices", "--silent", "1h"}},
		{"Its battery, as SQL sees it.", []string{"sql", "SELECT time_bucket('3d', ts) AS days, min(battery_mv) FROM logs " +
			"WHERE device = '" + door + "' AND ts > now() - INTERVAL '18 days' GROUP BY days ORDER BY days"}},
		{"Its first record is in the cold tier, and needs no flag.", []string{"query", "--device", door, "--forward", "--limit", "1"}},
	}
}

func (d demo) tour(ctx context.Context) error {
	sample, err := os.Create(filepath.Join(d.scratch, demoSample))
	if err != nil {
		return err
	}
	if err := errors.Join(workload.Story(sample, time.Now()), sample.Close()); err != nil {
		return err
	}
	for _, s := range d.scenes() {
		if err := d.show(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) show(ctx context.Context, s scene) error {
	if err := printf("# %s\n$ %s", s.why, shellLine("edgelog", s.args...)); err != nil {
		return err
	}
	cmd := d.Command(ctx, d.data(), s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.scratch, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("edgelog %s: %w", s.args[0], err)
	}
	return printf("")
}

func (d demo) serve(ctx context.Context) error {
	d.Port = demoPort
	return drive.With(ctx, d, d.data(), func() error {
		try := func(args ...string) string { return shellLine(d.Binary, append(args, "--server", d.URL)...) }
		err := printf("Serving at %s. In another terminal, try:\n\n  %s\n  %s\n  %s\n\nCtrl-C stops the demo and removes its folder.", d.URL,
			try("status"), try("query", "timeout", "--since", "7d"), shellLine("curl", d.URL+"/api/v1/query?level=fatal&limit=1"))
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-d.Exited(): // and stopping it reports why
		}
		return nil
	})
}

// shellLine spells a command so that it can be pasted.
func shellLine(program string, args ...string) string {
	words := append([]string{program}, args...)
	for i, word := range words {
		switch {
		case strings.Contains(word, "'") && !strings.ContainsAny(word, "\"$`\\!"):
			words[i] = `"` + word + `"`
		case strings.ContainsAny(word, " '\"$`\\!*?&()<>;|"):
			words[i] = fmt.Sprintf("'%s'", strings.ReplaceAll(word, "'", `'\''`))
		}
	}
	return strings.Join(words, " ")
}
