package parse

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"edgelog/store/block"
	"edgelog/store/parse/lex"
	"edgelog/store/parse/stamp"
	"edgelog/store/pattern"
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
	p.begin(row)
	h, count := &p.header, 0
	for at := markLength(row); at <= len(row); count++ {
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
	}
	if count == 1 && len(h.columns) > 1 && h.text != "" {
		return fmt.Sprintf("the row has one value, and the header %d", len(h.columns))
	}
	return ""
}

func (p *Parser) putCell(n *node, c cell) {
	text := p.line[c.start:c.end]
	kind := kindOf(text)
	switch {
	case p.header.text == "" && kind == pattern.String && len(p.candidates) == 0 && stamp.Length(text) == len(text):
		p.put(p.own[block.Stamp], kind, c.start, c.end)
	case kind == pattern.String && hasDecimalComma(text, p.header.delimiter):
		p.putSpelled(n, pattern.Number, c.start, c.end, block.Comma)
	case kind == pattern.String && c.isQuoted && bytes.IndexByte(text, '"') >= 0:
		p.putSpelled(n, kind, c.start, c.end, block.Doubled)
	default:
		if kind == pattern.String && n.role == block.Field && p.oddNumber == nil && isOddNumber(text) {
			p.oddNumber = text
		}
		p.put(n, kind, c.start, c.end)
		// Whole numbers and fractions then share a template.
		if p.header.delimiter == ';' && kind == pattern.Number && bytes.IndexByte(text, '.') < 0 {
			p.spans[len(p.spans)-1].spelling = block.Comma
		}
	}
}

// isOddNumber knows numbers as spreadsheets show them: 1,234.5 or 1 234, (3), 3- and with a true minus sign.
func isOddNumber(text []byte) bool {
	if text[0]-'0' > 9 && text[0] != '-' && text[0] != '(' && text[0] != "−"[0] {
		return false
	}
	bare := bytes.TrimRight(bytes.TrimLeft(text, "(-−"), ")-")
	if kindOf(bare) == pattern.Number {
		return true
	}
	lead := lex.Run(bare, lex.Digits)
	rest := bytes.TrimLeft(bare[lead:], ",.' \u00a0\u202f")
	return lead > 0 && lead <= 3 && len(rest) < len(bare)-lead && lex.Run(rest, lex.Digits) == 3 && bytes.Count(bare, []byte{'.'}) < 3 &&
		len(bytes.Trim(rest, "0123456789,.' \u00a0\u202f")) == 0
}

// hasDecimalComma leaves out 1,234 where the comma could as well part the thousands.
func hasDecimalComma(text []byte, delimiter byte) bool {
	comma := numberEnd(text, 0)
	if comma <= 0 || comma+1 >= len(text) || text[comma] != ',' || digitsEnd(text, comma+1) != len(text) || bytes.ContainsAny(text[:comma], ".eE") {
		return false
	}
	whole := bytes.TrimPrefix(text[:comma], []byte{'-'})
	return delimiter == ';' || len(text)-comma != len(",234") || len(whole) > 3 || whole[0] == '0'
}
