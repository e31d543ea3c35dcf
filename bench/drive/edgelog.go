package drive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/bench/workload"
	"edgelog/store"
)

// Edgelog is 'edgelog serve' as a Store.
type Edgelog struct {
	Binary string
	Flags  []string // of serve, beyond the folder and the address
	Port   int      // used if it is free
	*Server
}

// Command readies a command on the folder dir. It has none of the user's settings,
// so it cannot reach their records, their sources or their bucket.
func (e *Edgelog) Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.Binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "EDGELOG_") })
	cmd.Env = append(cmd.Env, "EDGELOG_CONFIG="+os.DevNull, "EDGELOG_DATA="+dir)
	return cmd
}

// Start implements Store.
func (e *Edgelog) Start(ctx context.Context, dir string) error {
	address, err := FreeAddress(e.Port)
	if err != nil {
		return err
	}
	args := append([]string{"serve", "--listen", address}, e.Flags...)
	server, err := Serve(ctx, e.Command(context.WithoutCancel(ctx), dir, args...), address)
	if err == nil {
		e.Server = server
	}
	return err
}

// Encode implements Store.
func (*Edgelog) Encode(batch workload.Batch) workload.Batch { return batch }

// Send implements Store.
func (e *Edgelog) Send(ctx context.Context, batch workload.Batch) error {
	if batch.Sender != "" {
		return e.Post(ctx, "/api/v1/ingest?device="+batch.Sender, batch.Lines)
	}
	return e.Post(ctx, "/api/v1/ingest", batch.Lines)
}

// Drain has nothing to wait for: an acknowledged record is visible.
func (*Edgelog) Drain(context.Context) error { return nil }

// Settle implements Store.
func (e *Edgelog) Settle(ctx context.Context) error { return e.Post(ctx, "/api/v1/compact", nil) }

// Status is that of the running server.
func (e *Edgelog) Status(ctx context.Context) (status store.Status, err error) {
	reply, err := e.Get(ctx, "/api/v1/status")
	if err == nil {
		err = json.Unmarshal(reply, &status)
	}
	return status, err
}

// Count implements Store.
func (e *Edgelog) Count(ctx context.Context) (int, error) {
	status, err := e.Status(ctx)
	return int(status.Records), err
}

// Ask implements Store.
func (e *Edgelog) Ask(ctx context.Context, q workload.Question) ([]byte, error) {
	if q.GroupBy == "" {
		return e.Get(ctx, "/api/v1/query?"+queryParams(q).Encode())
	}
	number := "count(*)"
	if q.Mean != "" {
		number = "avg(" + q.Mean + ")"
	}
	sql := fmt.Sprintf("SELECT %s, %s FROM logs%s GROUP BY %[1]s", q.GroupBy, number, Where(q))
	return e.Get(ctx, "/api/v1/sql?q="+url.QueryEscape(sql))
}

func queryParams(q workload.Question) url.Values {
	params := url.Values{"limit": {strconv.Itoa(q.Limit)}}
	set := func(applies bool, name, value string) {
		if applies {
			params.Set(name, value)
		}
	}
	set(q.Device != "", "device", q.Device)
	set(q.Type != "", "type", q.Type)
	set(!q.Since.IsZero(), "since", Stamp(q.Since))
	set(!q.Until.IsZero(), "until", Stamp(q.Until))
	set(q.Failures, "level", "error")
	set(q.Text != "", "q", q.Text)
	set(q.Field != "", "field", q.Field+"="+q.Value)
	return params
}

// Rows implements Store.
func (*Edgelog) Rows(reply []byte) (rows []Row, err error) {
	var answer struct {
		Records []struct {
			Device string
			TS     time.Time
		}
		Rows       [][2]json.RawMessage
		Incomplete []string
	}
	if err := json.Unmarshal(reply, &answer); err != nil {
		return nil, err
	}
	if len(answer.Incomplete) > 0 {
		return nil, fmt.Errorf("the answer is incomplete: %s", strings.Join(answer.Incomplete, "; "))
	}
	for _, record := range answer.Records {
		rows = append(rows, RecordRow(record.Device, record.TS))
	}
	for _, group := range answer.Rows {
		var row Row
		if err := errors.Join(json.Unmarshal(group[0], &row.Name), json.Unmarshal(group[1], &row.Number)); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}
