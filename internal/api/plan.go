package api

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/text/units"
)

// A PlanRequest describes a load.
type PlanRequest struct {
	Stream    string
	Rate      Rate
	HotWindow time.Duration
	Retention time.Duration // 0 is for ever
	// UploadAfter, if sooner than the hot window, is when a copy goes to the bucket.
	UploadAfter time.Duration
}

// A Rate is records, or else bytes as sent, in a second.
type Rate struct{ Records, Bytes float64 }

// PlanParams are those of /api/v1/plan.
var PlanParams = Params[PlanRequest]{
	{Name: "rate", Help: "records or bytes in a time: a `RATE` such as 100/s, 5000/h or 2GB/d (default the sample's own)", Set: (*PlanRequest).setRate},
	{Name: "hot_window", Help: "keep records on the gateway for this `DURATION` (default as configured)",
		Set: func(p *PlanRequest, v string) (err error) { p.HotWindow, err = units.ParseDuration(v); return err }},
	{Name: "retention", Help: "keep records for this `DURATION` in all; 0s is for ever (default as configured)",
		Set: func(p *PlanRequest, v string) (err error) { p.Retention, err = units.ParseDuration(v); return err }},
	{Name: "stream", Help: "measure only this `STREAM`, and take its settings (default all, and those of logs)",
		Set: func(p *PlanRequest, v string) error { return setText(&p.Stream, v) }},
}

var timeUnits = map[string]string{"s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m",
	"h": "1h", "hour": "1h", "d": "1d", "day": "1d", "w": "1w", "week": "1w"}

func (p *PlanRequest) setRate(text string) error {
	amount, per, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	span, err := units.ParseDuration(cmp.Or(timeUnits[per], per, "1s"))
	if p.Rate = (Rate{}); err == nil && strings.HasSuffix(amount, "b") {
		bytes, _ := units.ParseSize(amount)
		p.Rate.Bytes = float64(bytes) / span.Seconds()
	} else if err == nil {
		records, _ := strconv.ParseFloat(amount, 64)
		p.Rate.Records = records / span.Seconds()
	}
	if sum := p.Rate.Records + p.Rate.Bytes; sum <= 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("%q is not a rate: write it like 100/s, 5000/h or 2GB/d", text)
	}
	return nil
}

// A Sample is what some stored records took. Its bytes are for one record.
type Sample struct {
	Records   int64   `json:"records"`
	RawBytes  float64 `json:"raw_bytes_per_record"`
	HotBytes  float64 `json:"hot_bytes_per_record"`
	ColdBytes float64 `json:"cold_bytes_per_record"`
	Rate      float64 `json:"records_per_second,omitempty"` // by their times
}

// A Plan is the reply of /api/v1/plan. Its costs are for a month.
type Plan struct {
	Sample    Sample  `json:"sample"`
	Rate      float64 `json:"records_per_second"`
	HotWindow string  `json:"hot_window"`
	Retention string  `json:"retention"`

	FlashBytes  int64 `json:"flash_bytes"` // at the most
	WorkBytes   int64 `json:"work_bytes"`  // the part of that for the log and a merge
	BucketBytes int64 `json:"bucket_bytes"`
	UplinkBytes int64 `json:"uplink_bytes_per_month"`
	Cost        Cost  `json:"cost"`

	AllHotBytes int64    `json:"all_hot_bytes"`
	AllHotCost  float64  `json:"all_hot_cost"`
	Saving      float64  `json:"saving"` // negative if the cold tier costs more
	Notes       []string `json:"notes"`
}
