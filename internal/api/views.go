package api

import (
	"errors"
	"slices"

	"edgelog/internal/text/output"
	"edgelog/internal/view"
)

// ViewList is the reply of GET /api/v1/views, which has no parameters.
type ViewList struct {
	Views []view.Info `json:"views"`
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

// viewParam comes after all that it looks at.
var viewParam = Params[Query]{{Name: "view", Help: "show the records of this `VIEW`, in its words (see 'edgelog views')", Set: (*Query).setView}}

func (q *Query) setView(name string) error {
	switch q.ViewName = name; {
	case name == "":
		return errors.New("it is empty: name one of those that 'edgelog views' lists")
	case q.Format == output.Raw || q.Meta:
		return errors.New("a view chooses its own fields, so it has no raw output and no meta")
	case q.HasContext() || q.Collapse > 0:
		return errors.New("a view shows each of its records once, so it takes no context and no collapse")
	}
	return nil
}

// History asks for changes.
type History struct {
	*Query
	Key string
}

var historyOutputs = []string{string(output.Text), string(output.JSON), string(output.CSV)}

// HistoryParams are those of /api/v1/history.
var HistoryParams = slices.Concat(ForPart(FilterParams, func(h *History) *Query { return h.Query }), Params[History]{
	{Name: "key", Set: func(h *History, v string) error { return setText(&h.Key, v) }},
	{Name: "limit", Short: "n", Help: "at most `N` changes; 0 is all (default 100)",
		Set: func(h *History, v string) error { return h.setLimit(v) }},
}, ForPart(QueryParams.Only("forward", "cursor"), func(h *History) *Query { return h.Query }), Params[History]{
	{Name: "output", Short: "o", Choices: historyOutputs, Help: "print as this `FORMAT`: text, json or csv (default text)",
		Set: func(h *History, v string) error { return SetChoice(&h.Format, v, historyOutputs) }},
})
