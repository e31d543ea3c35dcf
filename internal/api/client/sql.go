package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"edgelog/internal/api"
	"edgelog/internal/text/output"
)

// SQL runs a statement and prints its rows as they come. Only if it does not write is it sent again
// when the connection breaks, and then only until the reply begins.
func (c *Client) SQL(ctx context.Context, statement string, writes bool, params url.Values, out output.Rows) (result api.End, err error) {
	attempt := func() error {
		response, err := c.send(ctx, request{method: http.MethodPost, route: "sql", params: params, body: []byte(statement)})
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		result, err = c.readRows(response, out)
		return err
	}
	if writes {
		err = attempt()
	} else {
		err = c.retry(ctx, false, attempt)
	}
	return result, err
}

func (c *Client) readRows(response *http.Response, out output.Rows) (result api.End, err error) {
	reply := sqlReply{Decoder: json.NewDecoder(response.Body)}
	var columns []string
	for reply.token(); reply.err == nil && reply.More(); {
		switch reply.token() {
		case "columns":
			reply.decode(&columns)
		case "rows":
			if err := reply.print(columns, out); err != nil {
				return result, err
			}
		case "notes":
			reply.decode(&result.Notes)
		case "incomplete":
			reply.decode(&result.Incomplete)
		case "gaps":
			reply.decode(&result.Gaps)
		default:
			reply.decode(new(json.RawMessage))
		}
	}
	switch reply.token(); {
	case columns == nil:
		return result, c.notEdgelog(response)
	case reply.err != nil:
		return result, fmt.Errorf("the answer broke off: %w", reply.err)
	}
	return result, nil
}

// An sqlReply reads nothing after its first error.
type sqlReply struct {
	*json.Decoder
	err error
}

func (r *sqlReply) token() (token json.Token) {
	if r.err == nil {
		token, r.err = r.Token()
	}
	return token
}

func (r *sqlReply) decode(into any) {
	if r.err == nil {
		r.err = r.Decode(into)
	}
}

func (r *sqlReply) print(columns []string, out output.Rows) error {
	out.Start(columns)
	var row []json.RawMessage
	for r.token(); r.err == nil && r.More(); {
		if r.decode(&row); r.err == nil && len(row) != len(columns) {
			r.err = fmt.Errorf("a row has %d values for %d columns", len(row), len(columns))
		}
		if r.err == nil {
			if err := out.Add(row); err != nil {
				return err
			}
		}
	}
	r.token()
	return out.End()
}
