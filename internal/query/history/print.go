package history

import (
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/text/jsonvalue"
	"edgelog/internal/text/output"
)

// CSVHeader names the columns of a change in CSV, which has a row for each field.
const CSVHeader = "ts,stream,device,entity,key,by,action,field,op,old,new\n"

// FleetCSVHeader is CSVHeader for the changes of several gateways.
const FleetCSVHeader = "gateway," + CSVHeader

// Append appends the change in whole lines.
func (c *Change) Append(dst []byte, style *output.Style) []byte {
	switch style.Format {
	case output.JSON:
		return output.AppendJSON(dst, c)
	case output.CSV:
		return c.appendCSV(dst, style)
	}
	title := []string{style.Time(c.Time), c.Entity, c.Key, string(c.Action)}
	if c.Action == Unknown {
		title[3] = "is as follows (its previous snapshot could not be read)"
	}
	if c.By != "" {
		title = append(title, "by", c.By)
	}
	if c.Device != c.Key {
		title = append(title, "on", c.Device)
	}
	if c.Gateway != "" {
		title = append(title, "at", c.Gateway)
	}
	dst = append(output.AppendEscaped(dst, strings.Join(title, " ")), '\n')

	var table output.Aligner
	lines := make([][]string, len(c.Fields))
	for i, d := range c.Fields {
		switch d.Op {
		case Added:
			lines[i] = []string{"  + " + d.Field, string(d.New)}
		case Removed:
			lines[i] = []string{"  - " + d.Field, string(d.Old)}
		default:
			lines[i] = []string{"  ~ " + d.Field, string(d.Old) + " → " + string(d.New)}
		}
		table.Fit(lines[i])
	}
	for _, line := range lines {
		dst = table.Append(dst, line)
	}
	return dst
}

func (c *Change) appendCSV(dst []byte, style *output.Style) []byte {
	fields := c.Fields
	if len(fields) == 0 {
		fields = []Difference{{}}
	}
	for _, d := range fields {
		cells := []string{c.Gateway, style.Time(c.Time), c.Stream, c.Device, c.Entity, c.Key, c.By, string(c.Action),
			d.Field, string(d.Op), jsonvalue.Text(gjson.ParseBytes(d.Old)), jsonvalue.Text(gjson.ParseBytes(d.New))}
		if !style.Fleet {
			cells = cells[1:]
		}
		dst = output.AppendCSV(dst, cells...)
	}
	return dst
}
