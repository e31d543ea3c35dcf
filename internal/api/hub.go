package api

import (
	"slices"
	"time"

	"edgelog/cold"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// A Report is a gateway's account of its health, for its hub.
type Report struct {
	ConfigHash   string   `json:"config_hash"` // equal for gateways whose settings differ only in their name and folder
	Records      int64    `json:"records"`
	BacklogBytes int64    `json:"backlog_bytes"` // that are due in the cold tier
	DiskUsed     int64    `json:"disk_used_bytes"`
	DiskBudget   int64    `json:"disk_budget_bytes"`
	Streams      []string `json:"streams,omitempty"`
	Problems     []string `json:"problems,omitempty"`
	FiringAlerts int      `json:"firing_alerts"`
	FiringRules  []string `json:"firing_rules,omitempty"`
	Rights       string   `json:"rights"` // of the hub
	UsedToday    int64    `json:"used_today_bytes"`
	DailyLimit   int64    `json:"daily_limit_bytes,omitempty"`
}

// Bounded cuts a report down to what a hub keeps of one.
func (r Report) Bounded() Report {
	const maxItems, maxStreams, maxLabelBytes, maxTextBytes = 10, 256, 80, 500
	r.ConfigHash, r.Rights = clip.Text(r.ConfigHash, maxLabelBytes), clip.Text(r.Rights, maxLabelBytes)
	r.Problems, r.FiringRules = firstTexts(r.Problems, maxItems, maxTextBytes), firstTexts(r.FiringRules, maxItems, maxLabelBytes)
	r.Streams = slices.DeleteFunc(firstTexts(r.Streams, maxStreams, maxTextBytes), func(name string) bool { return store.CheckStreamName(name) != nil })
	return r
}

func firstTexts(texts []string, count, maxBytes int) (first []string) {
	for _, text := range texts[:min(len(texts), count)] {
		first = append(first, clip.Text(text, maxBytes))
	}
	return first
}

// A GatewayState says how a hub stands with a gateway.
type GatewayState string

// The states.
const (
	GatewayConnected  GatewayState = "connected"
	GatewayAway       GatewayState = "away"
	GatewayQuiet      GatewayState = "quiet" // away for so long that it is a problem
	GatewayInvited    GatewayState = "invited"
	GatewayRevoked    GatewayState = "revoked"
	GatewayBucketOnly GatewayState = "bucket only"
)

// A Gateway is one row of /api/v1/gateways. The Report is its last, so it is old for one that is away.
type Gateway struct {
	Name     string       `json:"gateway"`
	State    GatewayState `json:"state"`
	Since    time.Time    `json:"since,omitzero"` // when it came into that state; for a quiet one, when it went away
	Address  string       `json:"address,omitempty"`
	Host     string       `json:"host,omitempty"`
	Version  string       `json:"version,omitempty"`
	Reported time.Time    `json:"reported,omitzero"`
	Report
	Uploads *cold.Gateway `json:"uploads,omitempty"` // only for one that is not connected
}

// GatewayList is the reply of /api/v1/gateways.
type GatewayList struct {
	Gateways []Gateway `json:"gateways"`
	Omissions
}

// An Invite asks a hub for an invitation, or to revoke a gateway.
type Invite struct {
	Name    string
	Expires time.Duration
}

// DefaultInviteLife is how long an invitation can be used, unless told.
const DefaultInviteLife = 7 * 24 * time.Hour

// InviteParams are those of /api/v1/hub/invite. /api/v1/hub/revoke takes only the name.
var InviteParams = Params[Invite]{
	{Name: "name", Set: func(i *Invite, v string) error { return setText(&i.Name, v) }},
	{Name: "expires", Help: "let it be used for this `DURATION` (default 7d)", Set: func(i *Invite, v string) (err error) {
		i.Expires, err = units.ParseDuration(v)
		return err
	}},
}

// An Invitation is the reply of /api/v1/hub/invite.
type Invitation struct {
	Gateway    string    `json:"gateway"`
	Invitation string    `json:"invitation"`
	Expires    time.Time `json:"expires"`
	Replaces   bool      `json:"replaces,omitempty"` // a gateway of that name is enrolled, until this is used
}

// HubStatus is the part of a Status that tells of a gateway's link to its hub.
type HubStatus struct {
	URL        string    `json:"url"`
	Connected  bool      `json:"connected"`
	Since      time.Time `json:"since,omitzero"`
	Error      string    `json:"error,omitempty"`
	Rights     string    `json:"rights"`
	UsedToday  int64     `json:"used_today_bytes"`
	Used       int64     `json:"used_bytes"`
	DailyLimit int64     `json:"daily_limit_bytes,omitempty"`
}

// A GatewayFailure names a gateway that has yet to do what the whole fleet was asked, and says why.
type GatewayFailure struct {
	Gateway string `json:"gateway"`
	Reason  string `json:"reason"`
}

// The parameters that a hub takes on any route.
const (
	GatewayParam = "gateway"
	WaitParam    = "gateway_wait"
)
