package config

import (
	"fmt"
	"strings"

	"edgelog/compact"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const minMemory = 32 << 20 // the program itself takes about half of this

// Memory is a budget.
type Memory struct{ Bytes int64 }

// UnmarshalText reads a size such as 64MiB.
func (m *Memory) UnmarshalText(text []byte) error {
	size, err := units.ParseSize(string(text))
	if err == nil && size < minMemory {
		err = fmt.Errorf("%s is too little memory: give at least %dMiB", text, minMemory>>20)
	}
	m.Bytes = size
	return err
}

// MarshalText spells the budget exactly.
func (m Memory) MarshalText() ([]byte, error) {
	if m.Bytes%(1<<20) != 0 {
		return fmt.Appendf(nil, "%dB", m.Bytes), nil
	}
	return fmt.Appendf(nil, "%dMiB", m.Bytes>>20), nil
}

// Disk is the folder's budget.
type Disk struct{ Bytes int64 }

// UnmarshalText reads a size such as 2GiB.
func (d *Disk) UnmarshalText(text []byte) (err error) {
	if d.Bytes, err = units.ParseSize(string(text)); err == nil && d.Bytes < store.MinDisk {
		err = fmt.Errorf("%s is too little disk: give at least %dMiB", text, store.MinDisk>>20)
	}
	return err
}

// MarshalText spells the budget exactly.
func (d Disk) MarshalText() ([]byte, error) { return Memory(d).MarshalText() }

// Rate is bytes a second.
type Rate struct{ compact.Rate }

// minRate still moves an upload often enough for its server not to give up.
const minRate = 1000

// UnmarshalText reads a rate such as 100KiB/s, or "pause" or "unlimited".
func (r *Rate) UnmarshalText(text []byte) error {
	size, perSecond := strings.CutSuffix(string(text), "/s")
	bytes, err := units.ParseSize(size)
	switch r.Rate = compact.Rate(bytes); {
	case string(text) == "pause":
		r.Rate = compact.Paused
	case string(text) == "unlimited":
		r.Rate = compact.Unlimited
	case err != nil || !perSecond || !strings.HasSuffix(size, "B"): // a small b would be bits to most
		return fmt.Errorf(`%q is not a rate: give bytes a second like 100KiB/s, or "pause" or "unlimited"`, text)
	case bytes < minRate:
		return fmt.Errorf(`%s is too slow: give at least 1KB/s, or "pause"`, text)
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (r Rate) MarshalText() ([]byte, error) {
	switch {
	case r.Rate == compact.Paused:
		return []byte("pause"), nil
	case r.Rate == compact.Unlimited:
		return []byte("unlimited"), nil
	case r.Rate%1024 == 0:
		return fmt.Appendf(nil, "%dKiB/s", r.Rate/1024), nil
	}
	return fmt.Appendf(nil, "%dB/s", r.Rate), nil
}

// A BatchSize bounds a batch of Kafka records.
type BatchSize struct{ Bytes int64 }

// UnmarshalText reads a size such as 4MiB.
func (b *BatchSize) UnmarshalText(text []byte) (err error) {
	if b.Bytes, err = units.ParseSize(string(text)); err == nil && (b.Bytes < 1<<20 || b.Bytes > 1<<30) {
		err = fmt.Errorf("max_batch cannot be %s: give from 1MiB to 1GiB", text)
	}
	return err
}

// MarshalText spells the size exactly.
func (b BatchSize) MarshalText() ([]byte, error) { return Memory(b).MarshalText() }
