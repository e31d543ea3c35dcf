package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"edgelog/internal/api"
)

// Tail writes records to out as they arrive, and passes what was skipped to onGap. If the
// connection ends, it goes on from the last whole frame. It returns when ctx ends, or on a failure.
func (c *Client) Tail(ctx context.Context, params url.Values, out io.Writer, onGap func(string)) (err error) {
	r := request{method: http.MethodGet, route: "tail", params: params, header: http.Header{"Accept": {api.FramesType}}}
	for err == nil {
		err = c.retry(ctx, false, func() error { return c.follow(ctx, &r, out, onGap) })
	}
	return err
}

// follow prints the frames of one reply. It succeeds if there was any, so that patience starts afresh.
func (c *Client) follow(ctx context.Context, r *request, out io.Writer, onGap func(string)) error {
	reply, err := c.stream(ctx, *r, api.FramesType)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Close() }()
	var frame api.Frame
	var text []byte
	for body, first := bufio.NewReader(reply), true; ; first = false {
		switch frame, text, err = api.ReadFrame(body, text); {
		case err != nil && first:
			return brokenError{err}
		case err != nil:
			return ctx.Err()
		case frame.Error != "":
			return errors.New(frame.Error)
		}
		for _, gap := range frame.Incomplete {
			onGap(gap)
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
		r.header = r.header.Clone()
		r.header.Set(api.BookmarkHeader, frame.Cursor)
	}
}
