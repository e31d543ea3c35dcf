package config

import (
	"fmt"
	"math"
)

// Cost holds the prices that usage and plan go by. A GiB here is what providers bill as a GB.
type Cost struct {
	Currency string  `toml:"currency"`
	Budget   float64 `toml:"budget,omitempty"` // for a month

	Flash    float64 `toml:"flash_gib_month"`
	Storage  float64 `toml:"storage_gib_month"`
	Uplink   float64 `toml:"uplink_gib"`   // what the carrier takes, in either direction
	Download float64 `toml:"download_gib"` // what the bucket's provider takes
	Writes   float64 `toml:"writes_1000"`
	Reads    float64 `toml:"reads_1000"`
}

// DefaultCost is typical of a cloud's standard storage class, and of a card at $3 a GiB that lasts three years.
var DefaultCost = Cost{Currency: "USD", Flash: 0.08, Storage: 0.023, Download: 0.09, Writes: 0.005, Reads: 0.0004}

func (c *Cost) check() error {
	keys := []string{"budget", "flash_gib_month", "storage_gib_month", "uplink_gib", "download_gib", "writes_1000", "reads_1000"}
	for i, price := range []float64{c.Budget, c.Flash, c.Storage, c.Uplink, c.Download, c.Writes, c.Reads} {
		if price < 0 || price > 1e15 || math.IsNaN(price) {
			return fmt.Errorf("cost.%s: %v is not an amount of money: give a number from 0 up", keys[i], price)
		}
	}
	return nil
}
