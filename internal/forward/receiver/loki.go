package receiver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/text/clip"
	"edgelog/store"
	"edgelog/store/record"
)

// maxLabelBytes is within Loki's default of 2,048.
const maxLabelBytes = 1024

// loki pushes records as JSON. A line is the record as it was sent, and its parts are labels or structured metadata.
type loki struct {
	*endpoint
	gateway          string
	labels, metadata []string
}

func newLoki(to *endpoint, gateway string, labels []string) *loki {
	l := &loki{endpoint: to, gateway: gateway}
	for _, name := range config.LokiLabels {
		if len(labels) == 0 || slices.Contains(labels, name) {
			l.labels = append(l.labels, name)
		} else {
			l.metadata = append(l.metadata, name)
		}
	}
	return l
}

// What Loki says when it has stored the other entries of a push.
var (
	lokiIgnored = regexp.MustCompile(`total ignored: (\d+) out of`)
	lokiTooOld  = regexp.MustCompile(`timestamp too old: \S+, oldest acceptable timestamp is: ([0-9T:.+Z-]+)`)
)

func (l *loki) Send(ctx context.Context, records []store.Record) error {
	answer, err := l.send(ctx, request{contentType: "application/json", body: l.encode(records)})
	refusal, isRefusal := errors.AsType[*Refusal](err)
	if !isRefusal {
		return err
	}
	if len(records) == 0 && bytes.Contains(answer.body, []byte("at least one valid stream")) {
		return nil // it is Loki, which is all that an empty push asks
	}
	if found := lokiTooOld.FindSubmatch(answer.body); found != nil {
		oldest, _ := time.Parse(time.RFC3339, string(found[1]))
		for i := range records {
			if records[i].Time().Before(oldest) {
				refusal.Rejected++
			}
		}
		return refusal
	}
	for _, found := range lokiIgnored.FindAllSubmatch(answer.body, -1) {
		count, _ := strconv.Atoi(string(found[1]))
		refusal.Rejected += count
	}
	return refusal
}

func (l *loki) encode(records []store.Record) []byte {
	var order []string
	streams := map[string][]*store.Record{}
	var labels []byte
	for i := range records {
		labels = l.appendParts(labels[:0], &records[i], l.labels)
		entries, isKnown := streams[string(labels)]
		if !isKnown {
			order = append(order, string(labels))
		}
		streams[string(labels)] = append(entries, &records[i])
	}

	body := append(make([]byte, 0, bodySize(records)), `{"streams":[`...)
	for _, labels := range order {
		body = append(append(append(separate(body), `{"stream":`...), labels...), `,"values":[`...)
		entries := streams[labels]
		slices.SortStableFunc(entries, func(a, b *store.Record) int { return cmp.Compare(a.Place.Time, b.Place.Time) })
		for _, r := range entries {
			body = append(strconv.AppendInt(append(separate(body), `["`...), r.Place.Time, 10), `",`...)
			body = record.AppendQuoted(body, r.Raw)
			if len(l.metadata) > 0 {
				body = l.appendParts(append(body, ','), r, l.metadata)
			}
			body = append(body, ']')
		}
		body = append(body, "]}"...)
	}
	return append(body, "]}"...)
}

// appendParts appends a JSON object of those of the named parts that a record has.
func (l *loki) appendParts(dst []byte, r *store.Record, names []string) []byte {
	dst = append(dst, '{')
	for _, name := range names {
		value := part(r, name, l.gateway)
		if len(value) > maxLabelBytes {
			value = clip.Text(value, maxLabelBytes)
		}
		if value != "" {
			dst = record.AppendQuoted(append(record.AppendQuoted(separate(dst), name), ':'), value)
		}
	}
	return append(dst, '}')
}

// separate adds the comma that JSON needs before any member but the first.
func separate(json []byte) []byte {
	if last := json[len(json)-1]; last == '[' || last == '{' {
		return json
	}
	return append(json, ',')
}

// part gives one of config.LokiLabels.
func part(r *store.Record, name, gateway string) string {
	switch name {
	case "gateway":
		return gateway
	case "stream":
		return r.Stream
	case "device":
		return r.Device
	case "type":
		return r.Type
	case "level":
		return r.Level.String()
	}
	return r.Module
}
