package bench

import (
	"fmt"

	"edgelog/internal/text/units"
)

// A Card holds the assumptions behind the projection of flash wear. No card tells them, so none is measured.
type Card struct {
	Bytes         int64   `json:"bytes"`
	Cycles        float64 `json:"erase_cycles"`
	Amplification float64 `json:"write_amplification"` // bytes that the card programs for each that it is sent
	SyncBytes     int64   `json:"bytes_per_sync"`      // the file system's journal for a batch, which no process is charged for
	BatchedRate   float64 `json:"batched_records_per_second"`
	TrickleRate   float64 `json:"trickle_records_per_second"`
}

// DefaultCard is a cheap consumer card on a busy gateway.
var DefaultCard = Card{Bytes: 16e9, Cycles: 500, Amplification: 4, SyncBytes: 16 << 10, BatchedRate: 1000, TrickleRate: 1}

// A Life is how long a card would last under one kind of traffic, if nothing else wrote to it.
type Life struct {
	Traffic     string  `json:"traffic"`
	BytesPerDay int64   `json:"bytes_per_day"` // sent to the card
	Years       float64 `json:"years"`
}

// project gives nothing if the writes could not be measured.
func (c Card) project(r Report) []Life {
	if r.WrittenBytes == 0 || r.Trickle.WrittenBytes == 0 {
		return nil
	}
	return []Life{
		c.life(c.BatchedRate, r.BatchSize, r.WrittenBytes+float64(c.SyncBytes)/float64(r.BatchSize)),
		// A trickle's records are sealed and merged in the end, like any others.
		c.life(c.TrickleRate, 1, r.Trickle.WrittenBytes+r.WrittenBytes),
	}
}

func (c Card) life(rate float64, batchSize int, recordBytes float64) Life {
	daily := rate * 86400 * recordBytes
	return Life{
		Traffic:     fmt.Sprintf("%g a second, %s a request", rate, units.Count(batchSize, "record")),
		BytesPerDay: int64(daily),
		Years:       float64(c.Bytes) * c.Cycles / (daily * c.Amplification) / 365,
	}
}

func (c Card) String() string {
	return fmt.Sprintf("a card of %.3g GB that levels its wear, %g erase cycles, write amplification of %g, and %s of journal a batch",
		float64(c.Bytes)/1e9, c.Cycles, c.Amplification, units.FormatSize(c.SyncBytes))
}
