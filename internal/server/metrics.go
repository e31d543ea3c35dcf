package server

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
)

// metrics answers in Prometheus's text format. It reads no records but a sender's backlog, so a scrape costs the same whatever is stored.
func (s *Server) metrics(w http.ResponseWriter, r *http.Request) error {
	var page exposition
	s.meters.expose(&page)
	s.routes.expose(&page)
	s.exposeSources(&page)
	s.exposeSenders(r.Context(), &page)
	s.exposeAlerts(&page)
	s.exposeStore(&page)
	s.exposeHub(&page)
	s.exposeProcess(&page)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, family := range page.families {
		_, _ = family.text.WriteTo(w)
	}
	return nil
}

// intakeCounts are the same for a protocol of HTTP and for a source.
type intakeCounts struct{ accepted, duplicates, refused, dropped, unparsed, bytes int64 }

func (e *exposition) intake(source string, c intakeCounts) {
	const records, help = "ingest_records", "Records that arrived, by what became of them."
	e.counter(records, help, c.accepted, "source", source, "result", "accepted")
	e.counter(records, help, c.duplicates, "source", source, "result", "duplicate")
	e.counter(records, help, c.refused, "source", source, "result", "refused")
	e.counter(records, help, c.dropped, "source", source, "result", "dropped")
	e.counter("ingest_unparsed_records", "Accepted records that were kept as text.", c.unparsed, "source", source)
	e.counter("ingest_bytes", "Bytes that arrived, unpacked.", c.bytes, "source", source)
}

func (m *meters) expose(e *exposition) {
	for via, name := range protocolNames {
		in := &m.intake[via]
		e.intake(name, intakeCounts{in.accepted.Load(), in.duplicates.Load(), in.refused.Load(), in.dropped.Load(), in.unparsed.Load(), in.bytes.Load()})
	}
	e.gauge("http_connections", "Open TCP connections.", m.port.Connections.Load())
	e.counter("http_evicted_connections", "Idle or stalled connections that were closed to make room.", m.port.Evicted.Load())
	e.counter("http_refused_headers", "Requests that were refused for the size of their headers.", m.port.BadHeaders.Load())
}

func (t *router) expose(e *exposition) {
	for _, endpoint := range t.endpoints {
		counts, route := endpoint.meter.counts(), endpoint.pattern
		for _, status := range slices.Sorted(maps.Keys(counts.failures)) {
			e.counter("http_failures", "Requests that were refused or failed.", counts.failures[status], "route", route, "status", strconv.Itoa(status))
		}
		if counts.seconds == 0 || endpoint.needs == 0 || endpoint.isTail {
			continue
		}
		latency, total := e.family("edgelog_http_request_duration_seconds", "histogram", "The time that requests took to succeed."), int64(0)
		for i, count := range counts.buckets {
			bound := "+Inf"
			if total += count; i < len(latencyBounds) {
				bound = fmt.Sprint(latencyBounds[i])
			}
			latency.add("_bucket", float64(total), "route", route, "le", bound)
		}
		latency.add("_sum", counts.seconds, "route", route)
		latency.add("_count", float64(total), "route", route)
	}
}

func (s *Server) exposeSources(e *exposition) {
	for _, source := range s.sources.Status() {
		name, up := source.Name, int64(0)
		if source.State == api.SourceRunning {
			up = 1
		}
		if slices.Contains(protocolNames[:], name) {
			name = source.Kind + " " + name
		}
		e.intake(name, intakeCounts{source.Records, source.Duplicates, source.Refused, source.Dropped, source.Unparsed, source.Bytes})
		e.gauge("source_up", "Whether the source is running, and not retrying or held back.", up, "source", name, "kind", source.Kind)
		e.gauge("source_open", "The source's connections, files or partitions.", source.Open, "source", name)
		e.counter("source_lost_datagrams", "Datagrams for which the system had no room.", source.Lost, "source", name)
	}
}

func (s *Server) exposeStore(e *exposition) {
	stored, _ := s.store.Status(context.Background(), store.StatusOptions{Quick: true}) // a quick one cannot fail
	e.gauge("records", "Records in all tiers.", stored.Records)
	e.gauge("head_records", "Records that are not sealed yet.", stored.HeadRecords)
	e.gauge("stored_bytes", "Bytes of records.", stored.HotBytes, "tier", "hot")
	e.gauge("stored_bytes", "", stored.ColdBytes, "tier", "cold")
	e.gauge("segments", "Files and objects of records.", int64(stored.HotSegments), "tier", "hot")
	e.gauge("segments", "", int64(stored.ColdSegments), "tier", "cold")
	e.gauge("problems", "Problems of storage, uploads, exports and settings that status lists.", int64(len(s.problems(stored.Problems))))

	e.gauge("disk_used_bytes", "Bytes of every file in the data folder.", stored.Used)
	e.gauge("disk_budget_bytes", "Bytes that the data folder may take.", stored.Budget)
	e.gauge("disk_free_bytes", "Bytes of the budget that are left for records.", stored.Free)
	e.gauge("cold_objects", "Objects in the cold tier, by whether they are encrypted.", int64(stored.EncryptedObjects), "encrypted", "true")
	e.gauge("cold_objects", "", int64(stored.PlainObjects), "encrypted", "false")
	e.gauge("upload_backlog_bytes", "Bytes that are due in the cold tier.", stored.BacklogBytes)
	e.gauge("upload_backlog_segments", "Segments that are due in the cold tier.", int64(stored.BacklogSegments))
	e.gauge("delete_backlog_objects", "Cold objects that are still to be deleted.", int64(stored.ObjectsToDelete))
	e.counter("removed_records", "Records that were deleted by retention or to make room.", stored.Expired.Records, "reason", "expired")
	e.counter("removed_records", "", stored.Dropped.Records, "reason", "disk_full")
	var expiring int64
	for _, pending := range stored.PendingRetentions {
		expiring += pending.Deletes.Records
	}
	e.gauge("pending_retention_records", "Records that a new or shorter retention will delete after its day of grace.", expiring)

	e.gauge("cache_bytes", "Bytes of cold data in the cache.", stored.Cache.Bytes)
	e.gauge("cache_budget_bytes", "Bytes that the cache may take.", stored.Cache.Budget)
	e.counter("cache_lookups", "Fetches of cold blocks, by whether the cache had them all.", stored.Cache.Hits, "result", "hit")
	e.counter("cache_lookups", "", stored.Cache.Misses, "result", "miss")
	var sum store.Traffic
	for _, t := range stored.Traffic {
		sum.Add(t)
	}
	e.counter("cold_bytes", "Bytes sent to and fetched from the cold tier.", sum.Uploaded, "direction", "up")
	e.counter("cold_bytes", "", sum.Downloaded, "direction", "down")
	e.counter("cold_requests", "Requests to the cold tier.", sum.Puts, "kind", "put")
	e.counter("cold_requests", "", sum.Gets, "kind", "get")
	e.counter("cold_requests", "", sum.Lists, "kind", "list")
	e.counter("cold_requests", "", sum.Deletes, "kind", "delete")
}

// exposeProcess uses the names that dashboards know.
func (s *Server) exposeProcess(e *exposition) {
	e.gauge("memory_budget_bytes", "The bound on resident memory.", s.memory())
	e.gauge("uptime_seconds", "Time since the data folder was opened, whatever the clock has done.", int64(time.Since(s.opened).Seconds()))
	e.family("go_goroutines", "gauge", "Goroutines that exist.").add("", float64(runtime.NumGoroutine()))
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		spent := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		e.family("process_cpu_seconds_total", "counter", "User and system CPU time.").add("", spent.Seconds())
	}
	var size, resident int64
	statm, _ := os.ReadFile("/proc/self/statm") // only Linux has it
	if _, err := fmt.Sscan(string(statm), &size, &resident); err == nil {
		e.family("process_resident_memory_bytes", "gauge", "Resident memory.").add("", float64(resident*int64(os.Getpagesize())))
	}
	if files, err := os.ReadDir("/proc/self/fd"); err == nil {
		e.family("process_open_fds", "gauge", "Open file descriptors.").add("", float64(len(files)))
	}
}
