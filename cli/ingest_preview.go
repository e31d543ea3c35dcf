package cli

import (
	"errors"
	"io"
	"net/url"
	"os"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/text/output"
	"edgelog/store"
	"edgelog/store/record"
)

// previewRecords are enough to see whether each part is found.
const previewRecords = 10

// preview prints how the start of one input would be read by a store with these settings.
func (j *ingestJob) preview(cfg *config.Config, path string, input io.Reader, params url.Values) error {
	in := api.Ingest{CheckDates: true}
	if err := decodeFlags(api.IngestParams, params, &in); err != nil {
		return err
	}
	in.Profiles = cfg.ProfileSet()
	start, err := client.FirstChunk(input, &in.Options)
	if err != nil {
		return err
	}
	records, result, err := cfg.StoreOptions().Preview(start, in, previewRecords, time.Now())
	if errors.Is(err, store.ErrInvalid) {
		return &client.ReadError{Line: 1, Cause: err}
	} else if err != nil {
		return err
	}
	var text []byte
	for i := range records {
		if j.format.isJSON() {
			text = append(records[i].AppendJSON(text), '\n')
		} else {
			text = appendPreview(text, &records[i], in.Zone)
		}
	}
	j.progress.clear()
	if _, err := os.Stdout.Write(text); err != nil {
		return err
	}
	j.summary.add(inputName(path), result)
	return nil
}

// appendPreview names each part, so that one that is missing or misplaced shows.
func appendPreview(text []byte, r *record.Record, zone *time.Location) []byte {
	const longest = 200
	if zone == nil {
		zone = time.Local
	}
	stream := r.Stream
	if stream == store.DefaultStream {
		stream = ""
	}
	for _, part := range [...][2]string{{"ts      ", r.Time().In(zone).Format(time.RFC3339Nano)}, {"stream  ", stream}, {"device  ", r.Device},
		{"type    ", r.Type}, {"level   ", r.Level.String()}, {"module  ", r.Module}, {"msg     ", r.Msg}, {"seq     ", r.Seq}, {"fields  ", r.Fields}} {
		if value := []rune(part[1]); len(value) > longest {
			part[1] = string(value[:longest]) + "…"
		}
		if part[1] != "" {
			text = append(output.AppendEscaped(append(text, part[0]...), part[1]), '\n')
		}
	}
	return append(text, '\n')
}
