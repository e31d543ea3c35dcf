package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
)

const victoriaLogsVersion = "v1.52.2"

// victoriaLogs runs with its defaults, but for keeping old records.
type victoriaLogs struct {
	binary  string
	stream  string // the field that names a stream: device or type
	timeKey string
	*drive.Server
}

func (v *victoriaLogs) Start(ctx context.Context, dir string) error {
	address, err := drive.FreeAddress(0)
	if err != nil {
		return err
	}
	cmd := exec.Command(v.binary, "-storageDataPath", dir, "-httpListenAddr", address, "-retentionPeriod", "100y", "-loggerLevel", "ERROR")
	v.Server, err = drive.Serve(ctx, cmd, address)
	return err
}

// Encode wraps plain text in JSON, as a shipper would.
func (*victoriaLogs) Encode(batch workload.Batch) workload.Batch {
	if batch.Sender == "" {
		return batch
	}
	var wrapped []byte
	for line := range bytes.Lines(batch.Lines) {
		quoted, _ := json.Marshal(string(line[:len(line)-1])) // a string always encodes
		wrapped = fmt.Appendf(wrapped, `{"device":%q,"msg":%s}`+"\n", batch.Sender, quoted)
	}
	batch.Lines = wrapped
	return batch
}

func (v *victoriaLogs) Send(ctx context.Context, batch workload.Batch) error {
	return v.Post(ctx, "/insert/jsonline?_msg_field=msg&_time_field="+url.QueryEscape(v.timeKey)+"&_stream_fields="+v.stream, batch.Lines)
}

func (v *victoriaLogs) Drain(ctx context.Context) error {
	return v.Post(ctx, "/internal/force_flush", nil)
}

// Settle waits for the CPU to go quiet, since the merge runs in the background and does not say when it is done.
func (v *victoriaLogs) Settle(ctx context.Context) error {
	const pause, quiet = 700 * time.Millisecond, 20 * time.Millisecond
	if err := v.Post(ctx, "/internal/force_merge", nil); err != nil {
		return err
	}
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); {
		before := v.Usage().CPU
		if err := sleep(ctx, pause); err != nil || v.Usage().CPU-before <= quiet {
			return err
		}
	}
	return fmt.Errorf("%s did not finish merging", v.binary)
}

func (v *victoriaLogs) Count(ctx context.Context) (int, error) {
	reply, err := v.query(ctx, "* | stats count() number")
	if err != nil {
		return 0, err
	}
	var total struct {
		Number int `json:",string"`
	}
	err = json.Unmarshal(reply, &total)
	return total.Number, err
}

func (v *victoriaLogs) query(ctx context.Context, logsQL string) ([]byte, error) {
	return v.Get(ctx, "/select/logsql/query?query="+url.QueryEscape(logsQL))
}

func (v *victoriaLogs) Ask(ctx context.Context, q workload.Question) ([]byte, error) {
	pipe := "sort by (_time desc)"
	switch {
	case q.Mean != "":
		pipe = fmt.Sprintf("stats by (%s) avg(%s) number | rename %[1]s group_name", q.GroupBy, q.Mean)
	case q.GroupBy != "":
		pipe = fmt.Sprintf("stats by (%s) count() number | rename %[1]s group_name", q.GroupBy)
	case q.Limit > 0:
		pipe += fmt.Sprint(" limit ", q.Limit)
	}
	return v.query(ctx, v.filter(q)+" | "+pipe)
}

// filter is the quickest that LogsQL has for q: by stream where it can be, and text as whole words.
func (v *victoriaLogs) filter(q workload.Question) string {
	var filters []string
	add := func(applies bool, filter string) {
		if applies {
			filters = append(filters, filter)
		}
	}
	kind := cmp.Or(q.Type, workload.TypeOf(q.Device))
	if v.stream == "device" {
		add(q.Device != "", fmt.Sprintf("{device=%q}", q.Device))
		add(q.Type != "", fmt.Sprintf("type:=%q", q.Type))
	} else {
		add(kind != "", fmt.Sprintf("{type=%q}", kind))
		add(q.Device != "", fmt.Sprintf("device:=%q", q.Device))
	}
	add(!q.Since.IsZero(), "_time:>="+drive.Stamp(q.Since))
	add(!q.Until.IsZero(), "_time:<"+drive.Stamp(q.Until))
	add(q.Failures, "level:in(error,fatal)")
	add(q.Text != "", fmt.Sprintf("%q", q.Text))
	add(q.Field != "", fmt.Sprintf("%q:=%q", q.Field, q.Value))
	return cmp.Or(strings.Join(filters, " "), "*")
}

func (*victoriaLogs) Rows(reply []byte) (rows []drive.Row, err error) {
	for line := range bytes.Lines(reply) {
		var row struct {
			Time   time.Time `json:"_time"`
			Device string
			Group  string `json:"group_name"`
			Number string
		}
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, err
		}
		if !row.Time.IsZero() {
			rows = append(rows, drive.RecordRow(row.Device, row.Time))
			continue
		}
		number, err := json.Number(row.Number).Float64()
		if err != nil {
			return nil, err
		}
		rows = append(rows, drive.Row{Name: row.Group, Number: number})
	}
	return rows, nil
}
