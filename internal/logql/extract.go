package logql

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"edgelog/internal/parse/logfmt"
	"edgelog/internal/text/jsonvalue"
)

const (
	// maxBrackets keeps a text line from driving the JSON reader's recursion deep.
	maxBrackets = 4096
	// maxLabels is the most fields that a JSON record can have.
	maxLabels = 2000
)

// A stage changes an entry's labels, or rules the entry out.
type stage interface{ apply(*entry) bool }

// An entry is a record on its way through a pipeline.
type entry struct {
	line   string
	labels Labels
	source Labels            // those that came with the record
	wanted map[string]string // the names that anything reads, each under itself; nil for all
	name   []byte            // of the label that is being extracted

	parsed   Labels // what "| json" gives, if isParsed
	isParsed bool
}

func (e *entry) extendName(key string) { e.name = appendName(e.name, key) }

// appendName adds a key to a label's name, with _ for what a name cannot hold.
func appendName(name []byte, key string) []byte {
	if len(name) > 0 || key != "" && isDigit(key[0]) {
		name = append(name, '_')
	}
	for _, r := range key {
		if r >= 0x80 || !isLetter(byte(r)) && !isDigit(byte(r)) {
			r = '_'
		}
		name = append(name, byte(r))
	}
	return name
}

// extractedSuffix is added to an extracted label whose name is taken.
const extractedSuffix = "_extracted"

// addExtracted never hides a source label, nor is hidden by one.
func (e *entry) addExtracted(name, value string) {
	if taken := e.source.get(name); taken != "" && taken != value && e.labels.get(name) == taken {
		name += extractedSuffix
	}
	e.labels.add(name, value)
}

// extract adds a label under the name in hand.
func (e *entry) extract(value string) {
	if name, isWanted := e.wantedName(); isWanted && len(e.labels) < maxLabels {
		e.addExtracted(name, value)
	}
}

// wantedName finishes the name in hand, which never takes the place of one of the record's own.
func (e *entry) wantedName() (name string, isWanted bool) {
	if isOwn(borrow(e.name)) {
		e.name = append(e.name, extractedSuffix...)
	}
	if e.wanted == nil {
		return string(e.name), len(e.name) > 0
	}
	name, isWanted = e.wanted[string(e.name)]
	return name, isWanted
}

// A jsonParser extracts the values at some paths. With none, it extracts all that are outside arrays.
type jsonParser struct{ paths []Label }

func (j jsonParser) apply(e *entry) bool {
	if e.isParsed {
		for _, label := range e.parsed {
			e.addExtracted(label.Name, label.Value)
		}
		return true
	}
	if !strings.HasPrefix(e.line, "{") || strings.Count(e.line, "{")+strings.Count(e.line, "[") > maxBrackets || !gjson.Valid(e.line) {
		e.labels.add(errorLabel, "JSONParserErr")
		return true
	}
	if e.name = e.name[:0]; len(j.paths) == 0 {
		flatten(e, gjson.Parse(e.line))
	}
	for _, path := range j.paths {
		e.name = append(e.name[:0], path.Name...)
		e.extract(jsonvalue.Text(gjson.Get(e.line, path.Value)))
	}
	return true
}

func flatten(e *entry, object gjson.Result) {
	prefix := len(e.name)
	object.ForEach(func(key, value gjson.Result) bool {
		e.name = e.name[:prefix]
		if e.extendName(key.Str); value.IsObject() {
			flatten(e, value)
		} else if !value.IsArray() {
			e.extract(jsonvalue.Text(value))
		}
		return true
	})
}

// A logfmtParser extracts each key=value, and passes over any other word.
type logfmtParser struct{}

func (logfmtParser) apply(e *entry) bool {
	line := unsafe.Slice(unsafe.StringData(e.line), len(e.line))
	for pair := (logfmt.Pair{}); pair.Next < len(line); {
		if pair.Read(line) {
			e.name = e.name[:0]
			e.extendName(e.line[pair.Key:pair.KeyEnd])
			e.extract(pair.Value(e.line))
		}
	}
	return true
}
