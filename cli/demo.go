package cli

import (
	"context"
	"errors"
	"fmt"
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
and track down three faults. Then serve them, with the page, until Ctrl-C, which removes the folder.

Your own records and settings are not used.`,
		Example: `  edgelog demo
  edgelog demo --no-serve | less`,
		Args: cobra.NoArgs,
	}
	noServe := cmd.Flags().Bool("no-serve", false, "stop after the tour")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flag("data").Changed {
			return usagef("demo works in a scratch folder of its own, so it takes no --data")
		}
		d := demo{site: workload.NewSite(time.Now())}
		if d.Edgelog, err = ownServer(cmd); err != nil {
			return err
		}
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		if d.scratch, err = makeScratch("demo"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(d.scratch)) }()
		ticketsURL, tickets, err := serveTickets()
		if err != nil {
			return err
		}
		defer func() { _ = tickets.Close() }()
		err = d.tour(ctx, ticketsURL)
		if err == nil && !*noServe {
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
	site    *workload.Site
}

// A demoStep is a command and why one would run it.
type demoStep struct {
	why  string
	args []string
}

func (d demo) data() string { return filepath.Join(d.scratch, "data") }

func (d demo) steps() []demoStep {
	const chiller, pump, door = workload.TrippingChiller, workload.RebootingPump, workload.DrainedDoor
	return []demoStep{
		{"Load six weeks of logs. There is no schema to declare.", []string{"ingest", demoSample}},
		{"Add the changes to settings, the devices' reported state, and the inventory.", []string{"ingest", "settings.jsonl", "--stream", "settings"}},
		{"", []string{"ingest", "shadows.jsonl", "--stream", "shadows"}},
		{"", []string{"ingest", "assets.jsonl", "--stream", "assets"}},
		{"Pack them, as 'serve' does by itself.", []string{"compact"}},
		{"Move the old ones to a cold tier: a folder here, MinIO, S3 or OSS in the field.", []string{"flush", "--older-than", "14d"}},
		{"Which kinds of message are new this week?", []string{"patterns", "--new-since", "7d", "--level", "warn"}},
		{"A chiller began to trip three hours ago. Did anybody change it?", []string{"history", chiller, "--since", "1d"}},
		{"A view shows the chillers in a technician's words.", []string{"query", "--view", "chillers", "--limit", "3"}},
		{"An alert rule would have told somebody, with or without an uplink.", []string{"alerts", "test", "high-pressure", "--since", "7d"}},
		{"A pump is crashing. What comes just before?", []string{"query", "--level", "fatal", "--limit", "1", "-B", "3"}},
		{"What changed on it? Its snapshots are compared.", []string{"history", pump, "--since", "7d"}},
		{"Has any device gone quiet?", []string{"sql", "SELECT device, max(type) AS type, max(ts) AS last FROM logs " +
			"GROUP BY device HAVING max(ts) < now() - INTERVAL '1 hour'"}},
		{"Its battery, as SQL sees it.", []string{"sql", "SELECT time_bucket('3d', ts) AS days, min(battery_mv) FROM logs " +
			"WHERE device = '" + door + "' AND ts > now() - INTERVAL '18 days' GROUP BY days ORDER BY days"}},
		{"Its first record is in the cold tier, and needs no flag.", []string{"query", "--device", door, "--forward", "--limit", "1"}},
	}
}

func (d demo) tour(ctx context.Context, ticketsURL string) error {
	if err := d.writeFiles(ticketsURL); err != nil {
		return err
	}
	for _, s := range d.steps() {
		if err := d.show(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) show(ctx context.Context, s demoStep) error {
	prompt := "$ " + shellLine("edgelog", s.args...)
	if s.why != "" {
		prompt = "# " + s.why + "\n" + prompt
	}
	if err := printf("%s", prompt); err != nil {
		return err
	}
	cmd := d.Command(ctx, d.data(), append(s.args, "--config", d.config())...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.scratch, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("edgelog %s: %w", s.args[0], err)
	}
	return printf("")
}

func (d demo) serve(ctx context.Context) error {
	d.Port, d.Flags = demoPort, []string{"--config", d.config()}
	return drive.With(ctx, d, d.data(), func() error {
		try := func(args ...string) string { return shellLine(d.Binary, append(args, "--server", d.URL)...) }
		err := printf("Open %s/ in a browser, and start from the spike of errors three hours ago.\n\nOr, in another terminal:\n\n  %s\n  %s\n  %s\n  %s\n\n"+
			"The views are in %s.\nCtrl-C stops the demo and removes its folder.", d.URL,
			try("tail"), try("alerts"), try("query", "--view", "changes"), shellLine("curl", d.URL+"/api/v1/query?level=fatal&limit=1"), d.config())
		if err == nil {
			d.keepLogging(ctx)
		}
		return err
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
