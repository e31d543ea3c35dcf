package parse

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A header has the node of each column of a CSV input.
type header struct {
	text      string
	delimiter byte
	columns   []*node
}

// noLineEnd is for readCell where the row is already cut out.
const noLineEnd = '\n'

func (p *Parser) readHeader() {
	text, delimiter := []byte(p.framer.header), p.framer.delimiter
	p.header = header{p.framer.header, delimiter, p.header.columns[:0]}
	taken := map[string]bool{}
	for at := 0; at <= len(text) && len(text) > 0 && len(taken) < MaxFields; {
		c, _ := readCell(text, at, delimiter, noLineEnd)
		name := strings.TrimSpace(strings.ReplaceAll(string(text[c.start:c.end]), `""`, `"`))
		if number := strconv.Itoa(len(taken) + 1); name == "" {
			name = "column" + number
		} else if taken[name] {
			name += "_" + number
		}
		taken[name], at = true, c.next+1
		p.header.columns = append(p.header.columns, p.child(p.root, []byte(name)))
	}
}

// readRow says why, if the row does not fit its header.
func (p *Parser) readRow(row []byte) (problem string) {
	if p.header.text != p.framer.header || p.header.delimiter != p.framer.delimiter {
		p.readHeader()
	}
	if p.begin(row); p.framer.has(hasZone) {
		p.signs |= zoneSign
	}
	h, count := &p.header, 0
	for at := 0; at <= len(row); count++ {
		c, outcome := readCell(row, at, h.delimiter, noLineEnd)
		if at = c.next + 1; outcome != closed {
			return "a quoted CSV value does not end at a delimiter"
		}
		switch {
		case c.start == c.end:
			continue
		case count >= len(h.columns) && h.text != "":
			return fmt.Sprintf("the row has more values than the header's %d", len(h.columns))
		case count >= MaxFields:
			p.fields = MaxFields + 1
			return ""
		}
		for len(h.columns) <= count {
			h.columns = append(h.columns, p.child(p.root, fmt.Appendf(nil, "column%d", len(h.columns)+1)))
		}
		p.putCell(h.columns[count], c)
		p.signs |= h.columns[count].sign
	}
	if count == 1 && len(h.columns) > 1 && h.text != "" {
		return fmt.Sprintf("the row has one value, and the header %d", len(h.columns))
	}
	return ""
}

func (p *Parser) putCell(n *node, c cell) {
	text := p.line[c.start:c.end]
	switch kind := kindOf(text); {
	case kind != pattern.String && (!p.framer.has(decimalCommas) || !mayPartThousands(text, '.')):
		// Whole numbers and fractions then share a template.
		if p.put(n, kind, c.start, c.end); p.header.delimiter == ';' && kind == pattern.Number && !slices.Contains(text, '.') {
			p.spans[len(p.spans)-1].spelling = block.Comma
		}
	case p.header.text == "" && len(p.candidates) == 0 && isStamp(text):
		p.put(p.own[block.Stamp], pattern.String, c.start, c.end)
	case n.role == block.Field && notANumberLength(text) == len(text): // a reading that failed is no field, like an empty one
	case hasDecimalComma(text, p.header.delimiter):
		p.putSpelled(n, pattern.Number, c.start, c.end, block.Comma)
	case c.isQuoted && bytes.IndexByte(text, '"') >= 0:
		p.putSpelled(n, pattern.String, c.start, c.end, block.Doubled)
	default:
		if n.role == block.Field && p.oddCell == nil && (isOddNumber(text) || isOddTruth(text)) {
			p.oddCell = text
		}
		p.put(n, pattern.String, c.start, c.end)
	}
}

func (p *Parser) addRow(row []byte, number int) {
	wasOdd := p.oddCell != nil
	problem := p.readRow(row)
	switch {
	case problem == "":
		if !wasOdd && p.oddCell != nil && p.rules == nil {
			p.explain(Refusal{number, whyText(p.oddCell)})
		}
		p.hasKeys = true
		p.applyProfile(p.matchProfile())
		p.addLine(number)
	case p.rules != nil && p.rules.byField:
		p.refuseRecord(number, problem+", so the values to drop or redact cannot be told")
	default:
		p.addUnparsed(row, Refusal{number, problem})
	}
}
