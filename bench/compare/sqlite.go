package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
)

// sqliteSchema keeps each record whole, syncs every commit, and indexes what most questions filter by.
const sqliteSchema = `
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA cache_size = -32768;
CREATE TABLE IF NOT EXISTS logs (
	ts     TEXT AS (record ->> 'ts') STORED,
	device TEXT AS (record ->> 'device') STORED,
	type   TEXT AS (record ->> 'type') STORED,
	level  TEXT AS (record ->> 'level') STORED,
	record TEXT
);
CREATE INDEX IF NOT EXISTS by_device ON logs (device, ts);
CREATE INDEX IF NOT EXISTS by_time ON logs (ts, level);
CREATE INDEX IF NOT EXISTS failures ON logs (ts) WHERE level IN ('error', 'fatal');`

// endOfReply is printed after each statement's rows.
const endOfReply = "-- done"

// sqlite is the sqlite3 program on a pair of pipes. It has one writer, so senders take turns.
type sqlite struct {
	binary string
	*drive.Process
	turn    sync.Mutex
	input   io.WriteCloser
	output  *os.File
	replies *bufio.Reader
}

func (s *sqlite) Start(ctx context.Context, dir string) (err error) {
	cmd := exec.Command(s.binary, "-batch", "-bail", "-init", os.DevNull, filepath.Join(dir, "logs.db"))
	if s.input, err = cmd.StdinPipe(); err != nil {
		return err
	}
	output, childOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	s.output, s.replies, cmd.Stdout = output, bufio.NewReader(output), childOutput
	s.Process, err = drive.Spawn(cmd)
	if err = errors.Join(err, childOutput.Close()); err != nil {
		return errors.Join(err, output.Close())
	}
	if _, err := s.run(ctx, []byte(sqliteSchema)); err != nil {
		return errors.Join(err, s.Stop())
	}
	return nil
}

func (s *sqlite) Stop() error { return errors.Join(s.input.Close(), s.Wait(), s.output.Close()) }

func (s *sqlite) run(ctx context.Context, sql []byte) (reply []byte, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(s.input, "%s\n.print %s\n", sql, endOfReply); err != nil {
		return nil, err
	}
	for {
		line, err := s.replies.ReadBytes('\n')
		if err != nil || string(line) == endOfReply+"\n" {
			return reply, err
		}
		reply = append(reply, line...)
	}
}

// Encode makes a batch one INSERT, and so one transaction.
func (*sqlite) Encode(batch workload.Batch) workload.Batch {
	values := strings.ReplaceAll(quote(strings.TrimSuffix(string(batch.Lines), "\n")), "\n", "'),('")
	batch.Lines = []byte("INSERT INTO logs (record) VALUES (" + values + ");")
	return batch
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (s *sqlite) Send(ctx context.Context, batch workload.Batch) error {
	_, err := s.run(ctx, batch.Lines)
	return err
}

func (*sqlite) Drain(context.Context) error { return nil }

func (s *sqlite) Settle(ctx context.Context) error {
	_, err := s.run(ctx, []byte("PRAGMA analysis_limit = 1000; ANALYZE; PRAGMA wal_checkpoint(TRUNCATE);"))
	return err
}

func (s *sqlite) Count(ctx context.Context) (int, error) {
	reply, err := s.run(ctx, []byte("SELECT count(*) FROM logs;"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(bytes.TrimSpace(reply)))
}

func (s *sqlite) Ask(ctx context.Context, q workload.Question) ([]byte, error) {
	var conditions []string
	add := func(applies bool, condition string) {
		if applies {
			conditions = append(conditions, condition)
		}
	}
	add(q.Device != "", "device = "+quote(q.Device))
	add(q.Type != "", "type = "+quote(q.Type))
	add(q.Failures, "level IN ('error', 'fatal')")
	add(q.Text != "", "record LIKE "+quote("%"+q.Text+"%"))
	add(q.Field != "", "record ->> "+quote("$."+q.Field)+" = "+quote(q.Value))
	from := "FROM logs" + drive.Where(q, conditions...)

	// With no limit, "+ts" has the matches sorted, which beats walking the whole index of times.
	sql := fmt.Sprintf("SELECT device, ts, record %s ORDER BY +ts DESC;", from)
	switch {
	case q.Mean != "":
		sql = fmt.Sprintf("SELECT %s, avg(record ->> %s) %s GROUP BY 1;", q.GroupBy, quote(q.Mean), from)
	case q.GroupBy != "":
		sql = fmt.Sprintf("SELECT %s, count(*) %s GROUP BY 1;", q.GroupBy, from)
	case q.Limit > 0:
		sql = fmt.Sprintf("SELECT device, ts, record %s ORDER BY ts DESC LIMIT %d;", from, q.Limit)
	}
	return s.run(ctx, []byte(sql))
}

func (*sqlite) Rows(reply []byte) (rows []drive.Row, err error) {
	for line := range strings.Lines(string(reply)) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), "|")
		row := drive.Row{Name: name}
		if stamp, _, isRecord := strings.Cut(rest, "|"); isRecord {
			var at time.Time
			at, err = time.Parse(time.RFC3339, stamp)
			row = drive.RecordRow(name, at)
		} else {
			row.Number, err = strconv.ParseFloat(rest, 64)
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}
