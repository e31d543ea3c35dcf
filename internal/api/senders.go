package api

// A SenderState says whether a forwarder or a notifier gets its records through.
type SenderState string

// The states of a sender.
const (
	SenderStopped  SenderState = "stopped" // serve is not running
	SenderRunning  SenderState = "running"
	SenderRetrying SenderState = "retrying"
	SenderLimited  SenderState = "limited" // it waits for the next day's bytes
)

// A Sender is the status of a forwarder or a notifier, whose records are alerts. Its counts outlast restarts.
type Sender struct {
	Name   string      `json:"name"`
	Format string      `json:"format"`
	To     string      `json:"to"` // without the URL's path, which may be a secret
	State  SenderState `json:"state"`

	Sent    int64 `json:"sent"`
	Refused int64 `json:"refused"` // by the receiver, for good
	Missed  int64 `json:"missed"`  // at most so many expired before they could be sent

	Backlog             int64 `json:"backlog"` // records that wait
	BacklogIsUpperBound bool  `json:"backlog_is_upper_bound,omitempty"`

	Bytes      int64 `json:"bytes"` // on the wire, in both directions
	BytesToday int64 `json:"bytes_today"`
	DailyLimit int64 `json:"daily_limit,omitempty"`

	LastSent    string   `json:"last_sent,omitempty"`
	LastRefused string   `json:"last_refused,omitempty"` // names the record
	LastError   string   `json:"last_error,omitempty"`   // while it is retrying
	Problems    []string `json:"problems,omitempty"`
}

// Heartbeat is the status of the heartbeat.
type Heartbeat struct {
	To       string `json:"to"`
	Every    string `json:"every"`
	LastSent string `json:"last_sent,omitempty"`
	Sent     int64  `json:"sent"` // since serve started or the setting changed
	Problem  string `json:"problem,omitempty"`
}

// TrialAlert asks for a made-up alert to be sent to a notifier.
type TrialAlert struct {
	Notifier string `json:"notifier"`
	To       string `json:"to"` // in the reply
}

// TrialAlertParams are those of /api/v1/alerts/send.
var TrialAlertParams = Params[TrialAlert]{
	{Name: "notifier", Help: "the `NAME` of a [notify] table", Set: func(t *TrialAlert, v string) error { t.Notifier = v; return nil }},
}
