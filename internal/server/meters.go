package server

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/server/port"
	"edgelog/store"
)

// A protocol is a way in which records come over HTTP.
type protocol uint8

const (
	viaIngest protocol = iota
	viaLoki
	viaOTLP
	viaBulk
	viaInflux
)

var protocolNames = [...]string{viaIngest: "ingest", viaLoki: "loki", viaOTLP: "otlp", viaBulk: "bulk", viaInflux: "influx"}

// meters count what has happened since Open. Nothing reads them until /metrics is asked.
type meters struct {
	intake [len(protocolNames)]intakeMeter
	port   port.Meters
}

type intakeMeter struct {
	accepted, duplicates, dropped, refused, unparsed, bytes atomic.Int64
}

func (m *intakeMeter) addStored(result *store.AppendResult) {
	m.accepted.Add(int64(result.Accepted))
	m.duplicates.Add(int64(result.Duplicates))
	m.dropped.Add(int64(result.Dropped))
	m.unparsed.Add(int64(result.Unparsed))
}

func (m *intakeMeter) addBody(bytes, refused int) {
	m.bytes.Add(int64(bytes))
	m.refused.Add(int64(refused))
}

// latencyBounds are the buckets' upper ends, in seconds.
var latencyBounds = [...]float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60}

// A routeMeter counts one route's requests.
type routeMeter struct {
	mu sync.Mutex
	routeCounts
}

type routeCounts struct {
	buckets  [len(latencyBounds) + 1]int64 // of those that succeeded
	seconds  float64
	failures map[int]int64 // by status
}

func (m *routeMeter) succeeded(took time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], took.Seconds())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.buckets[bucket]++
	m.seconds += took.Seconds()
}

func (m *routeMeter) failed(status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failures == nil {
		m.failures = map[int]int64{}
	}
	m.failures[status]++
}

func (m *routeMeter) counts() routeCounts {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := m.routeCounts
	counts.failures = maps.Clone(counts.failures)
	return counts
}
