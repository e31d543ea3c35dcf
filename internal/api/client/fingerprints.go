package client

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"edgelog/internal/api"
	"edgelog/internal/storage/columnar"
)

// Fingerprints writes those of the records that match to what start returns. If the connection
// ends, it calls start again and begins afresh.
func (c *Client) Fingerprints(ctx context.Context, params url.Values, start func() (io.Writer, error)) (end api.End, err error) {
	err = c.retry(ctx, false, func() error {
		out, err := start()
		if err != nil {
			return err
		}
		reply, err := c.stream(ctx, request{method: http.MethodGet, route: "fingerprints", params: params}, api.FingerprintsType)
		if err != nil {
			return err
		}
		defer func() { _ = reply.Close() }()
		body, entry := bufio.NewReaderSize(reply, 64<<10), make([]byte, 1+len(columnar.Fingerprint{}))
		for next, _ := body.Peek(1); len(next) == 1 && next[0] == api.MoreFingerprints; next, _ = body.Peek(1) {
			if _, err := io.ReadFull(body, entry); err != nil {
				return brokenError{err}
			}
			if _, err := out.Write(entry[1:]); err != nil {
				return err
			}
		}
		if err := json.NewDecoder(body).Decode(&end); err != nil {
			return brokenError{err}
		}
		return nil
	})
	return end, err
}
