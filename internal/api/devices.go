package api

import (
	"cmp"
	"strings"
	"time"
)

// A Device is one row of /api/v1/devices.
type Device struct {
	Gateway  string    `json:"gateway,omitempty"`
	ID       string    `json:"device"`
	Type     string    `json:"type,omitempty"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	Records  int64     `json:"records"`
	Errors   int64     `json:"errors"`
	Received time.Time `json:"received"`
}

// DeviceList is the reply of /api/v1/devices.
type DeviceList struct {
	Devices []Device `json:"devices"`
	Omissions
}

// Devices asks for a list of devices.
type Devices struct {
	Stream  string
	Silent  *time.Duration
	Sort    string
	Reverse bool
}

var deviceOrders = []string{"device", "type", "first", "last", "records", "errors"}

// DevicesParams are those of /api/v1/devices.
var DevicesParams = Params[Devices]{
	{Name: "stream", Help: "count only this `STREAM` (default all)",
		Set: func(d *Devices, v string) error { return setText(&d.Stream, v) }},
	{Name: "silent", Help: "only devices from which no record has arrived in the last `DURATION`, such as 1h",
		Set: func(d *Devices, v string) error { return setDuration(&d.Silent, v) }},
	{Name: "sort", Choices: deviceOrders, Help: "order by this `COLUMN`: " + strings.Join(deviceOrders, ", "),
		Set: func(d *Devices, v string) error { return SetChoice(&d.Sort, v, deviceOrders) }},
	{Name: "reverse", Short: "r", Kind: Switch, Help: "reverse the order",
		Set: func(d *Devices, v string) error { return setSwitch(&d.Reverse, v) }},
}

// IsByName reports that the order is by gateway and then by id, which is how the store lists devices.
func (d *Devices) IsByName() bool { return !d.Reverse && (d.Sort == "" || d.Sort == "device") }

// Compare orders devices as asked: names from A, times from the newest, counts from the largest.
func (d *Devices) Compare(a, b Device) int {
	if d.Reverse {
		a, b = b, a
	}
	order := 0
	switch d.Sort {
	case "type":
		order = cmp.Compare(a.Type, b.Type)
	case "first":
		order = b.First.Compare(a.First)
	case "last":
		order = b.Last.Compare(a.Last)
	case "records":
		order = cmp.Compare(b.Records, a.Records)
	case "errors":
		order = cmp.Compare(b.Errors, a.Errors)
	}
	return cmp.Or(order, cmp.Compare(a.Gateway, b.Gateway), cmp.Compare(a.ID, b.ID))
}
