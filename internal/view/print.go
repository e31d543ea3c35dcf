package view

import (
	"edgelog/internal/text/output"
)

// mark follows a value that is not translated, wherever there is only text.
const mark = " (?)"

// A Printer spells one answer's records in whole lines.
type Printer struct {
	Info  *Info
	Style *output.Style
	table output.Aligner
}

// Fit makes room for the records that come next.
func (p *Printer) Fit(records []Record) {
	if p.Style.Format != output.Text || p.Info.Layout != Columns {
		return
	}
	p.table.Fit(p.labels())
	for i := range records {
		p.table.Fit(p.texts(&records[i]))
	}
}

// AppendHeader appends what comes before the first record. Text has it only once there are records to fit.
func (p *Printer) AppendHeader(dst []byte) []byte {
	switch {
	case p.Style.Format == output.CSV:
		return output.AppendCSV(dst, p.labels()...)
	case p.Style.Format == output.Text && p.Info.Layout == Columns:
		return p.table.Append(dst, p.labels())
	}
	return dst
}

// Append appends a record.
func (p *Printer) Append(dst []byte, r *Record) []byte {
	switch {
	case p.Style.Format == output.JSON:
		return output.AppendJSON(dst, r)
	case p.Style.Format == output.CSV:
		return output.AppendCSV(dst, p.texts(r)...)
	case p.Info.Layout == Columns:
		return p.table.Append(dst, p.texts(r))
	}
	return p.appendCard(dst, r)
}

func (p *Printer) labels() []string {
	labels := []string{p.Info.TimeLabel, p.Info.DeviceLabel}
	for _, f := range p.Info.Fields {
		labels = append(labels, f.Label)
	}
	return labels
}

func (p *Printer) texts(r *Record) []string {
	texts := append(make([]string, 0, 2+len(r.Cells)), p.Style.Time(r.Time), r.Device)
	for _, c := range r.Cells {
		texts = append(texts, marked(c.Text, c.Untranslated))
	}
	return texts
}

func marked(text string, untranslated bool) string {
	if untranslated {
		return text + mark
	}
	return text
}

// appendCard gives each field a line, and each change of a difference one too.
func (p *Printer) appendCard(dst []byte, r *Record) []byte {
	lines := [][]string{{p.Info.TimeLabel, p.Style.Time(r.Time)}, {p.Info.DeviceLabel, r.Device}}
	for _, c := range r.Cells {
		if c.Changes == nil {
			lines = append(lines, []string{c.Label, marked(c.Text, c.Untranslated)})
		}
		for _, change := range c.Changes {
			lines = append(lines, []string{c.Label, marked(change.text(), change.Untranslated)})
			c.Label = ""
		}
	}
	for _, line := range lines {
		p.table.Fit(line[:1])
	}
	for _, line := range lines {
		dst = p.table.Append(dst, line)
	}
	return append(dst, '\n')
}
