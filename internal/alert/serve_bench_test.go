package alert_test

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/alert"
	"edgelog/internal/testkit"
)

const probeDevice = "latency-probe"

// A site runs the real program, and receives what it sends.
type site struct {
	*testing.B
	program, receiver string
	probed            chan struct{} // the webhook has got the probe's alert
	batches           iter.Seq[workload.Batch]
}

// BenchmarkServe compares the ingest of 'edgelog serve' alone with that beside 100 rules, a webhook and a forwarder.
// The two take turns, and the figures are medians. It then times alerts from their record's acknowledgement to the webhook.
func BenchmarkServe(b *testing.B) {
	fleet := workload.Gateway()
	program, batches, probed := testkit.Edgelog(b), slices.Values(slices.Collect(fleet.Batches())), make(chan struct{}, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/hook" && bytes.Contains(body, []byte(probeDevice)) {
			probed <- struct{}{}
		}
	}))
	defer receiver.Close()
	for _, forwarded := range [][2]string{{"nothing", "false"}, {"errors", "level >= 'error'"}, {"everything", "true"}} {
		b.Run("forward "+forwarded[0], func(b *testing.B) {
			s := site{b, program, receiver.URL, probed, batches}
			var alone, beside, aloneCPU, besideCPU, delays drive.Times
			for b.Loop() {
				server := s.serve("")
				alone = append(alone, s.ingest(server, fleet.Connections))
				aloneCPU = append(aloneCPU, server.Usage().CPU)
				testkit.Check(b, server.Stop())

				server = s.serve(s.settings(forwarded[1]))
				beside = append(beside, s.ingest(server, fleet.Connections))
				b.ReportMetric(s.probe(server).Seconds(), "s-behind") // the rules work through what they have yet to see
				besideCPU = append(besideCPU, server.Usage().CPU)
				for range 50 {
					delays = append(delays, s.probe(server))
				}
				testkit.Check(b, server.Stop())
			}
			b.ReportMetric(float64(fleet.Records)/alone.Quantile(0.5)*1000, "records/s-alone")
			b.ReportMetric(float64(fleet.Records)/beside.Quantile(0.5)*1000, "records/s")
			b.ReportMetric(100*(1-alone.Quantile(0.5)/beside.Quantile(0.5)), "%-lost")
			b.ReportMetric(100*(besideCPU.Quantile(0.5)/aloneCPU.Quantile(0.5)-1), "%-more-cpu")
			b.ReportMetric(delays.Quantile(0.5), "ms-to-webhook")
			b.ReportMetric(delays.Quantile(0.99), "ms-to-webhook-p99")
		})
	}
}

func (s site) settings(forwarded string) string {
	all := manyRules(99)
	all["probe"] = alert.Spec{Match: fmt.Sprintf("device = '%s'", probeDevice), Limit: new(10_000)}
	return fmt.Sprintf("notify.ops.url = '%s/hook'\nforward.central = { url = '%[1]s/loki/api/v1/push', where = %q }\n%s",
		s.receiver, forwarded, testkit.Must(toml.Marshal(map[string]rules{"alerts": all})))
}

func (s site) serve(settings string) *drive.Edgelog {
	dir := s.TempDir()
	file := filepath.Join(dir, "edgelog.toml")
	testkit.Check(s, os.WriteFile(file, []byte(settings), 0o600))
	server := &drive.Edgelog{Binary: s.program, Flags: []string{"--config", file}}
	testkit.Check(s, server.Start(s.Context(), filepath.Join(dir, "data")))
	s.Cleanup(server.Kill)
	return server
}

func (s site) ingest(server *drive.Edgelog, connections int) time.Duration {
	start := time.Now()
	testkit.Must(drive.Each(s.Context(), s.batches, connections, server.Send))
	return time.Since(start)
}

func (s site) probe(server *drive.Edgelog) time.Duration {
	testkit.Check(s, server.Post(s.Context(), "/api/v1/ingest?device="+probeDevice, []byte("now")))
	acknowledged := time.Now()
	select {
	case <-s.probed:
	case <-time.After(2 * time.Minute):
		s.Fatal("the alert never reached the webhook")
	}
	return time.Since(acknowledged)
}
