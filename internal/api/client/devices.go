package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"edgelog/internal/api"
)

// Devices passes on each device as it comes. It asks again if the connection breaks before the first.
func (c *Client) Devices(ctx context.Context, params url.Values, emit func(*api.Device) error) (end api.End, err error) {
	err = c.retry(ctx, false, func() error {
		response, err := c.send(ctx, request{method: http.MethodGet, route: "devices", params: params})
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		end, err = c.readDevices(response, emit)
		return err
	})
	return end, err
}

func (c *Client) readDevices(response *http.Response, emit func(*api.Device) error) (end api.End, err error) {
	reply := jsonReply{Decoder: json.NewDecoder(response.Body)}
	var hasList, hasEmitted bool
	for reply.token(); reply.err == nil && reply.More(); {
		if key := reply.token(); key != "devices" {
			reply.decodeEnd(key, &end)
			continue
		}
		hasList = true
		for reply.token(); reply.err == nil && reply.More(); {
			var device api.Device
			if reply.decode(&device); reply.err != nil {
				break
			}
			if err := emit(&device); err != nil {
				return end, err
			}
			hasEmitted = true
		}
		reply.token()
	}
	switch reply.token(); {
	case !hasList:
		return end, c.notEdgelog(response)
	case reply.err != nil && hasEmitted:
		return end, fmt.Errorf("the answer broke off: %w", reply.err)
	case reply.err != nil:
		return end, brokenError{reply.err}
	}
	return end, nil
}
