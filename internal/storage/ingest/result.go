package ingest

import "edgelog/internal/parse"

// An AppendResult says what became of the lines.
type AppendResult struct {
	Accepted   int             `json:"accepted"`
	Duplicates int             `json:"duplicates"`
	Replayed   int             `json:"replayed,omitempty"`    // those of Duplicates that the idempotency key recognised
	KnownBytes int             `json:"known_bytes,omitempty"` // with OnlyKnown, how much of the body those are
	Dropped    int             `json:"dropped,omitempty"`     // by a stream's DropWhen
	Unparsed   int             `json:"unparsed"`
	Refused    []parse.Refusal `json:"refused"`                    // never nil
	Unlisted   int             `json:"refused_unlisted,omitempty"` // refusals past the thousand that are listed
	Malformed  []parse.Refusal `json:"unparsed_lines,omitempty"`   // the first few of Unparsed
	Unstamped  int             `json:"unstamped,omitempty"`        // records that took the arrival time
	parse.Findings
}

const maxRefusals = 1000

func (r *AppendResult) count(batch *parse.Batch) {
	r.refuse(batch.Refused)
	r.Unparsed, r.Unstamped = r.Unparsed+batch.Unparsed, r.Unstamped+batch.Unstamped
	r.Malformed = append(r.Malformed, batch.Malformed[:min(len(batch.Malformed), parse.MaxMalformed-len(r.Malformed))]...)
	r.Findings.Add(batch.Findings)
}

func (r *AppendResult) refuse(refusals []parse.Refusal) {
	listed := min(len(refusals), maxRefusals-len(r.Refused))
	r.Refused, r.Unlisted = append(r.Refused, refusals[:listed]...), r.Unlisted+len(refusals)-listed
}
