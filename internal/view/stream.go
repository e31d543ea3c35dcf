package view

import (
	"context"

	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/jsonvalue"
)

// A streamTable looks a value up in the latest record of a stream that has it as its key.
type streamTable struct {
	stream string
	key    pick.Key
	value  string
}

func (t streamTable) fetch(ctx context.Context, r *run, keys []string) []answer {
	answers, wants := make([]answer, len(keys)), make([]*pick.Want, len(keys))
	for i, key := range keys {
		wants[i] = &pick.Want{Key: key, Before: pick.Newest, Take: func(row *pick.Row) bool {
			value := row.Get(t.value)
			answers[i].text = clip.Text(jsonvalue.Text(value), maxAnswerBytes)
			return value.Exists()
		}}
	}
	// The table is the view's own, so a caller's devices do not confine it.
	err := r.session.Latest(ctx, scan.Query{Stream: t.stream}, t.key, []string{t.value}, wants, nil)
	for i, want := range wants {
		if err != nil || want.Gaps != nil {
			answers[i] = answer{failure: "a part of the stream " + t.stream + " was not read"}
		} else if answers[i].text == "" {
			answers[i].failure = "it is not in the stream " + t.stream
		}
	}
	return answers
}
