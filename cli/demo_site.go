package cli

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var (
	//go:embed sample/edgelog.toml
	sampleConfig string
	//go:embed sample/faults.csv
	sampleFaults []byte
)

func (d demo) config() string { return filepath.Join(d.scratch, "edgelog.toml") }

// writeFiles puts the site's records, settings and table in the scratch folder.
func (d demo) writeFiles(ticketsURL string) error {
	logs, err := os.Create(filepath.Join(d.scratch, demoSample))
	if err != nil {
		return err
	}
	err = errors.Join(d.site.Logs(logs), logs.Close())
	tier := url.URL{Scheme: "file", Path: filepath.Join(d.scratch, "cold")}
	for name, content := range map[string][]byte{
		"settings.jsonl": d.site.Settings(),
		"shadows.jsonl":  d.site.Shadows(),
		"assets.jsonl":   d.site.Assets(),
		"faults.csv":     sampleFaults,
		"edgelog.toml":   []byte(strings.NewReplacer("$COLD", tier.String(), "$TICKETS", ticketsURL).Replace(sampleConfig)),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(d.scratch, name), content, 0o600))
	}
	return err
}

// serveTickets stands in for the site's maintenance system, in which a view looks up work orders.
func serveTickets() (address string, server io.Closer, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /tickets/WO-2291", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"id":"WO-2291","title":"Check the condenser fan","state":"open"}`)
	})
	tickets := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = tickets.Serve(listener) }() // it ends when it is closed
	return "http://" + listener.Addr().String(), tickets, nil
}

// keepLogging gives tail something to show, until the demo or its server stops.
func (d demo) keepLogging(ctx context.Context) {
	ticker := time.NewTicker(4 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			if err := d.Post(ctx, "/api/v1/ingest", d.site.Live(now)); err != nil && ctx.Err() == nil {
				notef("edgelog: %v", err)
			}
		case <-ctx.Done():
			return
		case <-d.Exited(): // and stopping it reports why
			return
		}
	}
}
