package receiver

import (
	"context"

	"edgelog/store"
)

// jsonLines posts records as queries print them, a line each, with the gateway's name.
type jsonLines struct {
	*endpoint
	gateway string
}

func (j *jsonLines) Send(ctx context.Context, records []store.Record) error {
	body := make([]byte, 0, bodySize(records))
	for _, r := range records {
		r.Gateway = j.gateway
		body = append(r.AppendJSON(body), '\n')
	}
	_, err := j.send(ctx, request{contentType: "application/x-ndjson", body: body})
	return err
}

// bodySize is about what records take in any format.
func bodySize(records []store.Record) (bytes int) {
	for i := range records {
		bytes += records[i].Size()
	}
	return bytes
}
