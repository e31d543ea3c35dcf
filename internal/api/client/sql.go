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
	reply := jsonReply{Decoder: json.NewDecoder(response.Body)}
	var columns []string
	for reply.token(); reply.err == nil && reply.More(); {
		switch key := reply.token(); key {
		case "columns":
			reply.decode(&columns)
		case "rows":
			if err := reply.print(columns, out); err != nil {
				return result, err
			}
		default:
			reply.decodeEnd(key, &result)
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

// A jsonReply is read as it comes, and reads nothing after its first error.
type jsonReply struct {
	*json.Decoder
	err error
}

func (r *jsonReply) token() (token json.Token) {
	if r.err == nil {
		token, r.err = r.Token()
	}
	return token
}

func (r *jsonReply) decode(into any) {
	if r.err == nil {
		r.err = r.Decode(into)
	}
}

// decodeEnd reads the value of a key that may follow the rows.
func (r *jsonReply) decodeEnd(key json.Token, end *api.End) {
	switch key {
	case "notes":
		r.decode(&end.Notes)
	case "incomplete":
		r.decode(&end.Incomplete)
	case "gaps":
		r.decode(&end.Gaps)
	default:
		r.decode(new(json.RawMessage))
	}
}

func (r *jsonReply) print(columns []string, out output.Rows) error {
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
