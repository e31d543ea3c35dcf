package api

import (
	"edgelog/internal/alert"
	"edgelog/store"
)

// Status is the reply of /api/v1/status.
type Status struct {
	Gateway string `json:"gateway"`
	Data    string `json:"data"`
	Serving bool   `json:"serving"` // serve holds the folder, so background work runs
	ColdURL string `json:"cold_url,omitempty"`
	store.Status
	WritesRefused bool              `json:"writes_refused,omitempty"`
	WhenFull      string            `json:"when_full"`
	Retention     map[string]string `json:"retention"` // of the streams that have one
	Sources       []Source          `json:"sources"`

	Alerts []alert.RuleStatus `json:"alerts,omitempty"`
	Mutes  []alert.Mute       `json:"mutes,omitempty"`

	Forwarders []Sender             `json:"forwarders,omitempty"`
	Notifiers  []Sender             `json:"notifiers,omitempty"`
	Heartbeat  *Heartbeat           `json:"heartbeat,omitempty"`
	Hub        *HubStatus           `json:"hub,omitempty"`      // of a gateway that has one
	Gateways   map[GatewayState]int `json:"gateways,omitempty"` // of a hub
}

// FlushParams are those of /api/v1/flush.
var FlushParams = Params[store.FlushOptions]{
	{Name: "cold", Set: func(f *store.FlushOptions, v string) error { return setColdURL(&f.ColdURL, v) }},
	{Name: "older_than", Help: "move records older than `DURATION`; 0s is all (default the hot window)",
		Set: func(f *store.FlushOptions, v string) error { return setDuration(&f.OlderThan, v) }},
}

// Check asks for the stored data to be verified.
type Check = store.CheckOptions

// CheckResult is the reply of /api/v1/check.
type CheckResult = store.CheckResult

// CheckParams are those of /api/v1/check.
var CheckParams = Params[Check]{
	{Name: "cold_data", Kind: Switch, Help: "also download and verify what is only in the cold tier",
		Set: func(c *Check, v string) error { return setSwitch(&c.ColdData, v) }},
	{Name: "repair", Kind: Switch, Help: "save what can be read of damaged data, and accept the loss of the rest",
		Set: func(c *Check, v string) error { return setSwitch(&c.Repair, v) }},
}

// Failure is the body of every reply that is not a success.
type Failure struct {
	Error string `json:"error"`
}
