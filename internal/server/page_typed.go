package server

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/web/typed"
)

// A reading is what a typed text means. A half-typed one is no failure of the request, so it has a Mistake instead.
type reading[T any] struct {
	Meaning T      `json:"meaning,omitempty"`
	Mistake string `json:"mistake,omitempty"`
}

func replyReading[T any](w http.ResponseWriter, meaning T, mistake error) error {
	if mistake != nil {
		return reply.JSON(w, reading[*T]{Mistake: reply.Explain(mistake)})
	}
	return reply.JSON(w, reading[T]{Meaning: meaning})
}

// textParam puts a parameter's value in a variable.
func textParam(name string, to *string) api.Param[api.Query] {
	return api.Param[api.Query]{Name: name, Set: func(_ *api.Query, value string) error { *to = value; return nil }}
}

func parseSearch(w http.ResponseWriter, r *http.Request) error {
	var text string
	q := api.NewQuery(time.Now())
	if err := decode(r, api.Params[api.Query]{textParam("text", &text)}, q); err != nil {
		return err
	}
	filters, mistake := typed.Search(text)
	if mistake == nil {
		values := url.Values{}
		for _, filter := range filters {
			values.Add(filter.Name, filter.Value)
		}
		mistake = api.FilterParams.Decode(values, q)
	}
	return replyReading(w, filters, mistake)
}

func parseRange(w http.ResponseWriter, r *http.Request) error {
	var from, to string
	q := api.NewQuery(time.Now())
	params := slices.Concat(api.FilterParams.Only("timezone"), api.Params[api.Query]{textParam("from", &from), textParam("to", &to)})
	if err := decode(r, params, q); err != nil {
		return err
	}
	ends, mistake := typed.ReadRange(from, to, q.Now.In(q.Zone))
	return replyReading(w, ends, mistake)
}

func parseRule(w http.ResponseWriter, r *http.Request) error {
	var lasting string
	q := api.NewQuery(time.Now())
	if err := decode(r, slices.Concat(api.FilterParams, api.Params[api.Query]{textParam("for", &lasting)}), q); err != nil {
		return err
	}
	rule, mistake := typed.RuleOf(q.Flags, lasting)
	return replyReading(w, rule, mistake)
}
