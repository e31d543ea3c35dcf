package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"edgelog/internal/api"
)

// List writes the answer of a route to out as the server formats it, and counts its records. If the
// connection ends, it goes on from the last whole frame. The limit is the one in force for params.
func (c *Client) List(ctx context.Context, route string, params url.Values, limit int, out io.Writer) (records int, end api.End, err error) {
	q := &query{out: out, limit: limit, request: request{
		method: http.MethodGet, route: route, params: maps.Clone(params), header: http.Header{"Accept": {api.FramesType}},
	}}
	for q.end == nil {
		if err := c.retry(ctx, false, func() error { return c.advance(ctx, q) }); err != nil {
			return q.records, end, err
		}
	}
	q.end.Merge(q.earlierGaps)
	return q.records, *q.end, nil
}

// A query holds the request for what is still to come.
type query struct {
	request
	out     io.Writer
	limit   int
	records int
	end     *api.End

	gaps, earlierGaps api.Omissions // of the reply in hand, and of those that broke off
}

// advance prints the frames of one reply. It succeeds if there was any, so that patience starts afresh.
func (c *Client) advance(ctx context.Context, q *query) error {
	reply, err := c.stream(ctx, q.request, api.FramesType)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Close() }()
	q.earlierGaps.Merge(q.gaps)
	q.gaps = api.Omissions{}
	var frame api.Frame
	var text []byte
	for body, before := bufio.NewReader(reply), q.records; q.end == nil; {
		if frame, text, err = api.ReadFrame(body, text); err != nil {
			if q.records > before {
				return nil
			}
			return brokenError{err}
		}
		if _, err := q.out.Write(text); err != nil {
			return err
		}
		q.pass(frame)
	}
	_, _ = io.Copy(io.Discard, reply) // lets the server finish its reply
	return nil
}

func (q *query) pass(frame api.Frame) {
	q.records += frame.Records
	q.end, q.gaps = frame.End, frame.Omissions
	q.header = http.Header{"Accept": {api.FramesType}, api.ResumeHeader: {fmt.Sprint(frame.Now, " ", frame.Cursor)}}
	if q.limit > 0 {
		q.params.Set("limit", strconv.Itoa(q.limit-q.records))
	}
}
