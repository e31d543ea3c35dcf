package logql

import (
	"slices"
	"strings"

	"edgelog/internal/storage/columnar"
)

// A Label is a name and a value. One with no value is absent.
type Label struct{ Name, Value string }

const (
	streamLabel = "stream"
	levelLabel  = "level"
	errorLabel  = "__error__"
	// gatewayLabel is one of ours only for the records of a fleet. Elsewhere shippers may use it.
	gatewayLabel = "gateway"
	// levelAlias is Grafana's other name for the level. It shows only where a query groups by it.
	levelAlias = "detected_level"
)

// partLabels are the labels that come from a record's parts.
var partLabels = [...]struct {
	name string
	role columnar.Role
}{{"device", columnar.Device}, {levelLabel, columnar.Level}, {"module", columnar.Module}, {"type", columnar.Type}}

// partValue gives the label of one of partLabels from its stored text, which it may borrow.
func partValue(part int, text []byte) string {
	if partLabels[part].role == columnar.Level {
		return columnar.LevelOf(text).String()
	}
	return borrow(text)
}

// LabelNames lists the labels that edgelog itself gives records.
func LabelNames() []string { return []string{"device", levelLabel, "module", streamLabel, "type"} }

var ownLabels = append(LabelNames(), levelAlias)

// isOwn holds for the labels that no parser can set.
func isOwn(name string) bool { return slices.Contains(ownLabels, name) }

func unalias(name string) string {
	if name == levelAlias {
		return levelLabel
	}
	return name
}

// Labels have each name once.
type Labels []Label

func (l Labels) get(name string) string {
	name = unalias(name)
	for i := range l {
		if l[i].Name == name {
			return l[i].Value
		}
	}
	return ""
}

// add leaves a label that is already there as it is.
func (l *Labels) add(name, value string) {
	if value != "" && l.get(name) == "" {
		*l = append(*l, Label{name, value})
	}
}

func (l Labels) sort() {
	slices.SortFunc(l, func(a, b Label) int { return strings.Compare(a.Name, b.Name) })
}

// appendKey sorts the labels, and appends bytes that are equal for equal sets.
func (l Labels) appendKey(key []byte) []byte {
	l.sort()
	for _, label := range l {
		key = append(append(append(append(key, label.Name...), 0xff), label.Value...), 0xff, 0)
	}
	return key
}

// clone returns labels that share no memory with a line.
func (l Labels) clone() Labels {
	clone := make(Labels, len(l))
	for i, label := range l {
		clone[i] = Label{strings.Clone(label.Name), strings.Clone(label.Value)}
	}
	return clone
}

// size estimates what a series with these labels takes, with its key.
func (l Labels) size() int {
	size := 120
	for _, label := range l {
		size += 40 + 2*(len(label.Name)+len(label.Value))
	}
	return size
}

// A grouping keeps some labels, or all but some. It is "by" and "without", and "keep" and "drop".
type grouping struct {
	without bool
	names   []string
}

func (g grouping) keepsAll() bool { return g.without && len(g.names) == 0 }

func (g grouping) keeps(name string) bool {
	return slices.Contains(g.names, name) != g.without || !g.without && name == levelLabel && slices.Contains(g.names, levelAlias)
}

// of returns the group's labels, in into's memory.
func (g grouping) of(labels, into Labels) Labels {
	into = into[:0]
	for _, label := range labels {
		if slices.Contains(g.names, label.Name) != g.without {
			into = append(into, label)
		}
	}
	isAliased := slices.ContainsFunc(into, func(l Label) bool { return l.Name == levelAlias })
	if level := labels.get(levelLabel); level != "" && !g.without && !isAliased && slices.Contains(g.names, levelAlias) {
		into = append(into, Label{levelAlias, level})
	}
	return into
}

func (g grouping) apply(e *entry) bool {
	e.labels = slices.DeleteFunc(e.labels, func(l Label) bool { return !g.keeps(l.Name) && (g.without || l.Name != errorLabel) })
	return true
}
