// Package drive loads and questions a log store in another process, and measures what that takes.
// Every store goes through the same code, so that two runs give a ratio.
package drive

import (
	"context"
	"strings"
	"time"

	"edgelog/bench/workload"
)

// A Store is edgelog or a peer.
type Store interface {
	// Start runs the store on a folder, which may hold the data of an earlier run.
	Start(ctx context.Context, dir string) error
	Stop() error
	Usage() Usage

	// Encode puts a batch in the form that Send takes. It may be called before Start.
	Encode(batch workload.Batch) workload.Batch
	// Send returns when the store has acknowledged the batch. Many may run at once.
	Send(ctx context.Context, batch workload.Batch) error
	// Drain returns when queries can see all that was acknowledged.
	Drain(ctx context.Context) error
	// Settle finishes all the work that the store has put off, so that it is counted.
	Settle(ctx context.Context) error

	Count(ctx context.Context) (int, error)
	// Ask returns the store's reply as it came, and Rows reads it, off the clock.
	Ask(ctx context.Context, q workload.Question) ([]byte, error)
	Rows(reply []byte) ([]Row, error)
}

// A Row is a group and its number, or a record's device and its time in Unix milliseconds.
type Row struct {
	Name   string
	Number float64
}

// RecordRow stands for a record.
func RecordRow(device string, at time.Time) Row { return Row{device, float64(at.UnixMilli())} }

// Stamp spells a time as the workloads do, so that stamps also compare as text.
func Stamp(t time.Time) string { return t.Format("2006-01-02T15:04:05.000Z") }

// Where gives an SQL WHERE clause of q's times and any more conditions, or nothing if there are none.
func Where(q workload.Question, conditions ...string) string {
	if !q.Since.IsZero() {
		conditions = append(conditions, "ts >= '"+Stamp(q.Since)+"'")
	}
	if !q.Until.IsZero() {
		conditions = append(conditions, "ts < '"+Stamp(q.Until)+"'")
	}
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}
