package wire

import (
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/parse"
	"edgelog/store/record"
)

// A part is one of a record's parts that a label can give.
type part uint8

const (
	devicePart part = iota
	typePart
	modulePart
	levelPart
	noPart
)

// partLabels lists the labels that give each part, best first and as fold spells them.
var partLabels = [noPart][]string{
	devicePart: {"device", "deviceid", "deveui", "clientid", "host", "hostname", "hosthostname", "fromhost", "nodename", "hostid", "instance", "serviceinstanceid"},
	typePart:   {"devicetype", "type", "devicemodelidentifier", "devicemodelname"},
	modulePart: {"module", "logger", "loglogger", "component", "tag", "app", "syslogidentifier", "programname", "unit", "service", "servicename", "container", "job", "scopename"},
	levelPart:  {"level", "severity", "lvl", "loglevel", "severitytext", "detectedlevel"},
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-@.", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// A name is a label's, with the part that it gives.
type name struct {
	text string
	part part
	rank int // 1 is the best
}

// names remembers the names of one request, which are the same in most records.
type names struct {
	keys  parse.Keys
	known map[string]name
}

func (n *names) find(text []byte) name {
	const maxKnown, maxKnownBytes = 512, 128
	if found, ok := n.known[string(text)]; ok {
		return found
	}
	found := name{text: string(text), part: noPart}
	if len(text) > maxKnownBytes {
		return found
	}
	folded := fold(found.text)
	for p, chosen := range [noPart]string{n.keys.Device, n.keys.Type, n.keys.Module, n.keys.Level} {
		if chosen != "" && fold(chosen) == folded {
			found.part, found.rank = part(p), 1
			break
		}
		if i := slices.Index(partLabels[p], folded); chosen == "" && i >= 0 {
			found.part, found.rank = part(p), i+1
		}
	}
	if n.known == nil || len(n.known) == maxKnown {
		n.known = map[string]name{}
	}
	n.known[found.text] = found
	return found
}

// An entry collects labels, and the parts that they give.
type entry struct {
	labels []parse.Label
	parts  [noPart]struct {
		value string
		rank  int
	}
	count, bytes int    // of the labels, with those of the group
	fault        string // why its records are refused
}

var tooManyLabels = fmt.Sprintf("it has more than %d labels or attributes", parse.MaxFields)

func (e *entry) refuse(reason string) {
	if e.fault == "" {
		e.fault = reason
	}
}

// label adds a label whose value is text, or else JSON.
func (d *Decoder) label(e *entry, key, value []byte, isJSON bool) {
	if e.count, e.bytes = e.count+1, e.bytes+len(key)+len(value)+labelOverhead; e.count > parse.MaxFields {
		e.refuse(tooManyLabels)
	} else if e.bytes > parse.MaxRecordBytes {
		e.refuse(parse.TooLong)
	}
	if e.fault != "" {
		return
	}
	n, text := d.names.find(key), string(value)
	e.labels = append(e.labels, parse.Label{Name: n.text, Value: text, JSON: isJSON})
	if !isJSON || text[0] >= '0' && text[0] <= '9' {
		e.offer(n, text)
	}
}

func (d *Decoder) labelIfSet(e *entry, key string, value []byte) {
	if len(value) > 0 {
		d.label(e, []byte(key), value, false)
	}
}

// offer gives a part its value, unless a better label has.
func (e *entry) offer(n name, value string) {
	switch {
	case n.part == noPart || value == "":
	case n.part == levelPart && record.ParseLevel(value) == record.NoLevel:
	case strings.HasPrefix(value, "unknown_service"): // what OpenTelemetry calls a service with no name
	case e.parts[n.part].rank == 0 || n.rank <= e.parts[n.part].rank:
		e.parts[n.part].value, e.parts[n.part].rank = value, n.rank
	}
}

// beginGroup forgets the labels that the last records shared.
func (d *Decoder) beginGroup() { d.group = entry{labels: d.group.labels[:0]} }
