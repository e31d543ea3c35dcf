package bench

import (
	"fmt"
	"io"
	"slices"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

// A Report is what Run measured, and on what.
type Report struct {
	Version     string  `json:"version"` // for the caller to fill in
	Machine     Machine `json:"machine"`
	Storage     string  `json:"storage"` // the folder that held the scratch folder
	Records     int     `json:"records"`
	Devices     int     `json:"devices"`
	BatchSize   int     `json:"records_per_request"`
	Connections int     `json:"connections"`
	drive.Result
	Wide     Wide    `json:"wide"`
	Trickle  Trickle `json:"trickle"`
	Card     Card    `json:"card_assumptions"`
	CardLife []Life  `json:"card_life,omitempty"`
}

// Wide is the same measurement with fewer, wider records: those of a LoRaWAN network server.
type Wide struct {
	Records int `json:"records"`
	drive.Result
}

// WriteText prints the report as tables.
func (r Report) WriteText(w io.Writer) error {
	heading := [][]string{
		{"edgelog", r.Version},
		{"Machine", r.Machine.String()},
		{"Storage", "that of " + r.Storage},
		{"Workload", Describe(workload.Workload{Records: r.Records, Devices: r.Devices, BatchSize: r.BatchSize, Connections: r.Connections}, r.SentBytes)},
		{"Wide records", fmt.Sprintf("%s of %.0f bytes, like a LoRaWAN network server's", units.Count(r.Wide.Records, "record"), r.Wide.SentBytes)},
	}
	ingest := figureRows("Ingest, with merging", append(r.Figures(),
		drive.Figure{Label: "A lone record: acknowledgement, ms", Value: r.Trickle.AckMedianMS},
		drive.Figure{Label: "A lone record: flash writes, bytes", Value: r.Trickle.WrittenBytes}), r.Wide.Figures())
	queries := figureRows("Queries, median", r.QueryFigures(), r.Wide.QueryFigures())
	for _, rows := range [][][]string{heading, slices.Concat(ingest, queries), r.lifeRows()} {
		if err := output.WriteTable(w, slices.Values(rows)); err != nil {
			return err
		}
	}
	if len(r.CardLife) == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "  Assumes %s.\n", r.Card)
	return err
}

// Describe says how much a workload sends, and how.
func Describe(w workload.Workload, recordBytes float64) string {
	return fmt.Sprintf("%s of %.0f bytes from %s, %d a request over %s",
		units.Count(w.Records, "record"), recordBytes, units.Count(w.Devices, "device"), w.BatchSize, units.Count(w.Connections, "connection"))
}

// figureRows puts the figures of wide records beside the first of the standard ones.
func figureRows(title string, standard, wide []drive.Figure) [][]string {
	cell := func(text string) string { return fmt.Sprintf("%9s", text) }
	rows := [][]string{nil, {title, cell("Standard"), cell("Wide")}}
	for i, figure := range standard {
		row := []string{"  " + figure.Label, cell(drive.Spell(figure.Value))}
		if i < len(wide) {
			row = append(row, cell(drive.Spell(wide[i].Value)))
		}
		rows = append(rows, row)
	}
	return rows
}

func (r Report) lifeRows() [][]string {
	if len(r.CardLife) == 0 {
		return [][]string{nil, {"SD-card life is not projected: this system does not count the bytes that a process writes to this storage."}}
	}
	rows := [][]string{nil, {"SD-card life, projected"}}
	for _, life := range r.CardLife {
		rows = append(rows, []string{"  " + life.Traffic, drive.Spell(life.Years) + " years", units.FormatSize(life.BytesPerDay) + " a day"})
	}
	return rows
}
