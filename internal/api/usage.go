package api

import (
	"fmt"
	"strconv"
)

// A UsageRequest asks for a Usage.
type UsageRequest struct {
	Stream string
	Top    int
}

// DefaultTop is how many devices and fields a Usage lists, and maxTop how many it may.
const DefaultTop, maxTop = 10, 1000

// UsageParams are those of /api/v1/usage.
var UsageParams = Params[UsageRequest]{
	{Name: "stream", Help: "count only this `STREAM` (default all)",
		Set: func(u *UsageRequest, v string) error { return setText(&u.Stream, v) }},
	{Name: "top", Help: "list this `NUMBER` of devices and of fields (default 10)", Set: func(u *UsageRequest, v string) (err error) {
		if u.Top, err = strconv.Atoi(v); err != nil || u.Top < 1 || u.Top > maxTop {
			return fmt.Errorf("%q is not a number from 1 to %d", v, maxTop)
		}
		return nil
	}},
}

// Usage says where the bytes and the money go. It is made without a network call.
type Usage struct {
	Total   Share   `json:"total"`   // each record once, whichever tiers hold it
	Tiers   []Share `json:"tiers"`   // "hot" and "cold"; a segment that is in both counts in both
	Streams []Share `json:"streams"` // largest first
	Devices []Share `json:"devices"` // those with the most records
	Fields  []Share `json:"fields"`  // those with the most bytes
	Days    []Share `json:"days"`    // by record time, oldest first, named like 2027-01-02 (UTC)
	Traffic Traffic `json:"traffic"`
	Billed  Traffic `json:"billed_traffic"` // the part of the Traffic that did not go to a folder
	Cost    Cost    `json:"cost"`
	// Estimates has a sentence for each kind of figure that is not exact.
	Estimates []string `json:"estimates"`
	Omissions
}

// A Share is the part of the store that one tier, stream, device, field or day takes.
type Share struct {
	Name     string  `json:"name"`
	Stream   string  `json:"stream,omitempty"` // of a field
	Records  int64   `json:"records"`
	Bytes    int64   `json:"bytes"`               // as stored
	RawBytes int64   `json:"raw_bytes,omitempty"` // as sent
	Ratio    float64 `json:"ratio,omitempty"`     // RawBytes over Bytes
}

// Traffic is this month's use of the cold tier.
type Traffic struct {
	UploadedBytes   int64 `json:"uploaded_bytes"`
	DownloadedBytes int64 `json:"downloaded_bytes"`
	WriteRequests   int64 `json:"write_requests"`
	ReadRequests    int64 `json:"read_requests"`
}

// Cost is the forecast for a whole calendar month, at the configured prices.
type Cost struct {
	Month    string     `json:"month,omitempty"` // like 2027-01
	Currency string     `json:"currency"`
	Items    []CostItem `json:"items"`
	Total    float64    `json:"total"`
	Budget   float64    `json:"budget,omitempty"`
	Flag     string     `json:"flag,omitempty"`   // "over" or "under", when Total is 15% or more off Budget
	Growth   *Growth    `json:"growth,omitempty"` // absent when nothing grew
}

// A CostItem is one line of a bill.
type CostItem struct {
	Name     string  `json:"name"` // flash, storage, uplink, download, writes or reads
	Quantity float64 `json:"quantity"`
	Unit     string  `json:"unit"`
	Cost     float64 `json:"cost"`
}

// Growth names the stream whose bytes a day rose most, and the field of it that did.
type Growth struct {
	Stream Rise `json:"stream"`
	Field  Rise `json:"field,omitzero"`
}

// A Rise compares the stored bytes a day of the last week with those of the four weeks before it.
type Rise struct {
	Name   string `json:"name"`
	Before int64  `json:"before"`
	Now    int64  `json:"now"`
}
