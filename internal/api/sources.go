package api

import "time"

// A SourceState says whether a source takes records.
type SourceState string

// The states of a source.
const (
	SourceStarting SourceState = "starting"
	SourceRunning  SourceState = "running"
	SourceRetrying SourceState = "retrying" // it cannot connect or listen
	SourceWaiting  SourceState = "waiting"  // the store takes no records, so the source pushes back
)

// A Source is the status of one source. Its counts start when serve does.
type Source struct {
	Name       string      `json:"name"`
	Kind       string      `json:"kind"`
	State      SourceState `json:"state"`
	Detail     string      `json:"detail,omitempty"`    // the protocol in use, or the address bound
	DownSince  time.Time   `json:"down_since,omitzero"` // while it is retrying
	Open       int64       `json:"open"`                // connections, files or partitions
	Records    int64       `json:"records"`
	Bytes      int64       `json:"bytes"`
	Duplicates int64       `json:"duplicates"`
	Unparsed   int64       `json:"unparsed"`
	Refused    int64       `json:"refused"` // past a limit
	Dropped    int64       `json:"dropped"` // by a stream's drop_when
	Lost       int64       `json:"lost"`    // datagrams that found no room, and records held when the source stopped
	LastRecord string      `json:"last_record,omitempty"`
	Problems   []string    `json:"problems,omitempty"`     // what is wrong now
	Warning    string      `json:"last_warning,omitempty"` // the latest mishap, with its time
}
