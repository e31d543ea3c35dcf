package scan

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/record"
	"edgelog/store/segment"
)

// A condition holds for the rows that have a matching value in certain columns.
type condition struct {
	segment.Search
	// matches decides what Judge left open. It is nil for a condition that only skips blocks.
	matches func(c *block.Column, value uint32) bool
	// inBlobs, if set, is false for a column's blobs when none of them can match.
	inBlobs func(blobs []byte) bool
	across  *across // of a text search
	negated bool
	detail  bool // it reads beyond the meta family
	unaided bool // the summary is no help: it has no keys, and the index of blocks knows the devices
}

// conditions compiles a query's filters on values, cheapest first. They are not safe for concurrent use.
func (q *Query) conditions() (all []condition) {
	for role, names := range [...][]string{block.Device: q.Devices, block.Type: q.Types, block.Module: q.Modules} {
		if len(names) > 0 && !slices.Contains(names, "*") {
			all = append(all, anyName(block.Role(role), names))
		}
	}
	if len(q.AmongDevices) > 0 {
		all = append(all, anyName(block.Device, q.AmongDevices))
	}
	if q.Level != record.NoLevel {
		all = append(all, textTest(hasRole(block.Level), func(text []byte) bool { return block.LevelOf(text) >= q.Level }))
	}
	for _, field := range q.Fields {
		all = append(all, fieldEquals(field))
	}
	reach := pattern.Anywhere
	if q.WholeWords {
		reach = pattern.Words
	}
	for i, text := range slices.Concat(q.Text, q.Not) {
		if text != "" {
			c := search(wasSent, pattern.NewNeedle(text, reach))
			if q.InKeys {
				c = withKeys(c, pattern.NewNeedle(text, reach))
			}
			c.inBlobs = pattern.NewNeedle(text, pattern.Anywhere).InLong
			c.across = newAcross(text, reach)
			c.negated, c.detail = i >= len(q.Text), true
			all = append(all, c)
		}
	}
	for _, bound := range q.Bounds {
		mayMatch := func(pattern.Pattern) (pattern.Verdict, []uint64) { return pattern.Some, nil }
		c := condition{Search: segment.Search{In: Columns(bound.Path), Judge: mayMatch, Texts: bound.Texts}}
		if bound.Texts == nil {
			c.Numbers = &bound.Range
		}
		all = append(all, c)
	}
	return all
}

func hasRole(role block.Role) func(block.Name) bool {
	return func(name block.Name) bool { return name.Role() == role }
}

// wasSent leaves out a device, or other part, that the record did not name: all of error.log is no match for "error".
func wasSent(name block.Name) bool {
	return !name.Role().IsVector() && (name.Role() > block.Module || name.Path() != "") && name != block.Gateway
}

var partRoles = map[string]block.Role{"device": block.Device, "type": block.Type, "level": block.Level,
	"module": block.Module, "msg": block.Msg, "seq": block.Seq}

// Columns picks the columns that users mean by a path: the key of that name and, unless the path
// starts with "fields.", the part of that name.
func Columns(path string) func(block.Name) bool {
	role, isPart := partRoles[path]
	own, isOwn := strings.CutPrefix(path, "fields.")
	return func(name block.Name) bool {
		return isPart && name.Role() == role || name.Path().Is(path) || isOwn && name.Path().Is(own) && name != block.Gateway
	}
}

// textTest makes a condition of any test on a value's text.
func textTest(in func(block.Name) bool, test func([]byte) bool) condition {
	var text []byte
	var slots []pattern.Slot
	c := condition{Search: segment.Search{In: in}}
	c.Judge = func(p pattern.Pattern) (pattern.Verdict, []uint64) {
		if slots, _ = p.AppendSlots(slots[:0]); !p.Kind().Scalar() {
			return pattern.None, nil
		}
		if len(slots) > 0 {
			return pattern.Some, nil
		}
		if text = p.Append(text[:0], nil, 0, nil); test(text) {
			return pattern.All, nil
		}
		return pattern.None, nil
	}
	c.matches = func(column *block.Column, value uint32) bool {
		text = column.AppendText(text[:0], value)
		return test(text)
	}
	return c
}

func search(in func(block.Name) bool, needle *pattern.Needle) condition {
	c := textTest(in, needle.In)
	c.Judge, c.Text = needle.Judge, needle.Text()
	return c
}

// withKeys makes a search also find the objects whose shape holds the needle.
func withKeys(c condition, needle *pattern.Needle) condition {
	judge := c.Judge
	c.unaided, c.Judge = true, func(p pattern.Pattern) (pattern.Verdict, []uint64) {
		if !p.Kind().Scalar() && needle.In(p[1:]) {
			return pattern.All, nil
		}
		return judge(p)
	}
	return c
}

// equals compares variables, with no need to write values out, where a value has the text's own pattern.
func equals(in func(block.Name) bool, text string) condition {
	c := search(in, pattern.NewNeedle(text, pattern.Whole))
	var splitter pattern.Splitter
	own, byText := splitter.Split(pattern.String, []byte(text)), c.matches
	c.matches = func(column *block.Column, value uint32) bool {
		if len(splitter.Blobs) > 0 || !bytes.Equal(column.Patterns[column.PatternOf[value]].Text, own) {
			return byText(column, value)
		}
		for slot, want := range splitter.Vars {
			if column.Var(value, slot) != want {
				return false
			}
		}
		return true
	}
	return c
}

func anyName(role block.Role, names []string) (c condition) {
	if len(names) == 1 && !strings.Contains(names[0], "*") {
		c = equals(hasRole(role), names[0])
	} else {
		exact := map[string]bool{}
		var globs [][][]byte
		for _, name := range names {
			if exact[name] = true; strings.Contains(name, "*") {
				globs = append(globs, bytes.Split([]byte(name), []byte("*")))
			}
		}
		c = textTest(hasRole(role), func(text []byte) bool {
			return exact[string(text)] || slices.ContainsFunc(globs, func(pieces [][]byte) bool { return fitsGlob(text, pieces) })
		})
	}
	c.unaided = role == block.Device
	return c
}

// MatchesAny reports whether a name is one of those that a list such as Query.Devices picks.
func MatchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return glob == name || strings.Contains(glob, "*") && fitsGlob([]byte(name), bytes.Split([]byte(glob), []byte("*")))
	})
}

// fitsGlob matches text against the pieces between a glob's stars.
func fitsGlob(text []byte, pieces [][]byte) bool {
	text, ok := bytes.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = bytes.Cut(text, piece)
		}
	}
	return ok && bytes.HasSuffix(text, pieces[len(pieces)-1])
}

// DeviceKey is what a Source's filter holds of each device.
func DeviceKey(id []byte) uint64 { return xxh3.Hash(id) }

func fieldEquals(field Field) condition {
	in := Columns(field.Path)
	c := equals(in, field.Value)
	c.Values = []uint64{segment.TextKey([]byte(field.Value))}
	if level := record.ParseLevel(field.Value); field.Path == "level" && level != record.NoLevel {
		c = textTest(in, func(text []byte) bool { return block.LevelOf(text) == level })
		byLevel := c.matches
		c.matches = func(column *block.Column, value uint32) bool {
			return column.Name.Role() == block.Level && byLevel(column, value) // a tank's level of 3 is no error
		}
	} else if number, err := strconv.ParseFloat(field.Value, 64); err == nil && strings.Trim(field.Value, "0123456789+-.eE") == "" {
		c = withNumbers(c, field.Value, number)
	}
	c.detail = true
	return c
}

// withNumbers makes a condition compare numbers by value, so that 23.5 finds 23.50.
func withNumbers(c condition, spelled string, number float64) condition {
	const exactBelow = 1 << 53
	judge, matches := c.Judge, c.matches
	var text []byte
	c.Text = "" // the number may be spelled otherwise
	c.Numbers, c.Values = &segment.Range{Least: number, Most: number}, append(c.Values, segment.NumberKey(number))
	c.Judge = func(p pattern.Pattern) (pattern.Verdict, []uint64) {
		if p.Kind() == pattern.Number {
			return pattern.Some, nil
		}
		return judge(p)
	}
	c.matches = func(column *block.Column, value uint32) bool {
		p := &column.Patterns[column.PatternOf[value]]
		if p.Text.Kind() != pattern.Number {
			return matches(column, value)
		}
		if own, _ := column.Number(value); own != number || number > -exactBelow && number < exactBelow {
			return own == number
		}
		// Large ids differ in digits that a float loses.
		text = column.AppendText(text[:0], value)
		return string(text) == spelled || bytes.ContainsAny(text, ".eE") || strings.ContainsAny(spelled, ".eE")
	}
	return c
}
