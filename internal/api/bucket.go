package api

import "edgelog/store"

// A Restore asks for a gateway's objects to be entered in the folder.
type Restore = store.RestoreOptions

// RestoreParams are those of /api/v1/restore.
var RestoreParams = Params[Restore]{
	{Name: "cold", Set: func(r *Restore, v string) error { return setColdURL(&r.ColdURL, v) }},
	{Name: "gateway", Set: func(r *Restore, v string) error { return setText(&r.Gateway, v) }},
	{Name: "take_over", Kind: Switch, Help: "also expire and delete the objects from now on, since the old gateway is gone for good",
		Set: func(r *Restore, v string) error { return setSwitch(&r.TakeOver, v) }},
	{Name: "yes", Short: "y", Kind: Switch, Help: "take over without asking, even from a gateway that has uploaded lately",
		Set: func(r *Restore, v string) error { return setSwitch(&r.Force, v) }},
}

// RestoreResult is the reply of /api/v1/restore.
type RestoreResult = store.RestoreResult

// WarmResult is the reply of /api/v1/warm, which takes FilterParams.
type WarmResult struct {
	Cached     int64 `json:"cached_bytes"`
	Downloaded int64 `json:"downloaded_bytes"`
	Omissions
}
