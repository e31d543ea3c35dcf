package api

import (
	"edgelog/internal/history"
	"edgelog/internal/view"
)

// ViewList is the reply of GET /api/v1/views, which has no parameters.
type ViewList struct {
	Views []view.Info `json:"views"`
}

// ViewPage is the reply of GET /api/v1/query?view=NAME. The filters, limit, forward and cursor
// apply as ever, and output may be json, text or csv.
type ViewPage struct {
	View    view.Info     `json:"view"`
	Records []view.Record `json:"records"`
	End
}

// HistoryPage is the reply of GET /api/v1/history?key=KEY. It also takes the filters, limit, forward
// and cursor. With no key it has the changes of every entity, so device=ID gives all of a device's.
type HistoryPage struct {
	Changes []history.Change `json:"changes"`
	End
}

// EntityList is the reply of GET /api/v1/history/streams, which has no parameters.
type EntityList struct {
	Streams []Entity `json:"streams"`
}

// An Entity is a stream that has history.
type Entity struct {
	Stream    string `json:"stream"`
	Entity    string `json:"entity"`
	Key       string `json:"key"` // the field that holds it
	Snapshots bool   `json:"snapshots"`
}
