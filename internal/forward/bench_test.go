package forward

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/bench/workload"
	"edgelog/internal/alert/event"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

const benchRecords = 500_000

// drains starts servers that take anything and keep nothing, and returns what fills in their addresses.
func drains(b *testing.B) *strings.Replacer {
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	b.Cleanup(web.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return strings.NewReplacer("WEB", web.URL, "TCP", "tcp://"+listener.Addr().String())
}

func gatewayBatches() []workload.Batch {
	w := workload.Gateway()
	w.Records = benchRecords
	return slices.Collect(w.Batches())
}

func (s *site) ingest(batches []workload.Batch) {
	for _, batch := range batches {
		_, err := s.db.Append(s.t.Context(), bytes.NewReader(batch.Lines), store.AppendOptions{})
		testkit.Check(s.t, err)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBacklog sends sealed records, as after an outage.
func BenchmarkBacklog(b *testing.B) {
	s, addresses := newSite(b), drains(b)
	s.ingest(gatewayBatches())
	_, err := s.db.Compact(b.Context(), store.CompactOptions{})
	testkit.Check(b, err)
	for _, each := range []struct{ name, keys string }{
		{"loki", "url = 'WEB/loki/api/v1/push'"},
		{"loki-two-labels", "url = 'WEB/loki/api/v1/push', labels = ['gateway', 'level']"},
		{"otlp", "url = 'WEB/v1/logs'"},
		{"otlp-zstd", "url = 'WEB/v1/logs', compression = 'zstd'"},
		{"json", "url = 'WEB', format = 'json'"},
		{"json-zstd", "url = 'WEB', format = 'json', compression = 'zstd'"},
		{"syslog", "url = 'TCP'"},
	} {
		b.Run(each.name, func(b *testing.B) {
			for b.Loop() {
				start, cpu := time.Now(), cpuTime()
				s.configure("forward.a = { start = 'earliest', %s }", addresses.Replace(each.keys))
				r := (*s.set.running.Load())[0]
				testkit.Eventually(b, "the backlog", func() bool { stored, _ := r.read(); return stored.Sent == benchRecords })
				b.ReportMetric(benchRecords/time.Since(start).Seconds(), "records/s")
				b.ReportMetric(float64(cpuTime()-cpu)/benchRecords, "cpu-ns/record")
				b.ReportMetric(float64(r.budget.Usage().Total)/benchRecords, "wire-B/record")
				s.configure("")
				testkit.Check(b, s.set.write(forget(r.id())))
			}
		})
	}
}

// BenchmarkIngest shows what senders add to the cost of a record, until they have caught up.
func BenchmarkIngest(b *testing.B) {
	batches, addresses := gatewayBatches(), drains(b)
	for _, each := range []struct{ name, settings string }{
		{"alone", ""},
		{"notifier", "notify.a.url = 'WEB'"},
		{"errors", `forward.a = { url = 'WEB/loki/api/v1/push', where = "level >= 'error'" }`},
		{"everything", "forward.a.url = 'WEB/loki/api/v1/push'"},
	} {
		b.Run(each.name, func(b *testing.B) {
			for b.Loop() {
				s := newSite(b)
				s.configure("%s", addresses.Replace(each.settings))
				start, cpu := time.Now(), cpuTime()
				s.ingest(batches)
				b.ReportMetric(benchRecords/time.Since(start).Seconds(), "records/s")
				testkit.Check(b, storetest.Seal(b, s.db))
				for _, r := range *s.set.running.Load() {
					testkit.Eventually(b, "the sender", func() bool { _, h := r.read(); return h.isIdle && s.status().Backlog == 0 })
				}
				b.ReportMetric(float64(cpuTime()-cpu)/benchRecords, "cpu-ns/record")
			}
		})
	}
}

// BenchmarkNotify times an alert from its write to its arrival at a webhook.
func BenchmarkNotify(b *testing.B) {
	s, k, arrived := newSite(b), newSink(b), make(chan struct{})
	k.setAnswer(func([]byte) (int, string) { arrived <- struct{}{}; return 0, "" })
	s.configure("notify.a.url = %q", k.URL)
	for b.Loop() {
		s.raise(event.Event{Rule: "warm"})
		<-arrived
	}
}
