package scan

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/wildcard"
	"edgelog/store/record"
)

// A condition holds for the rows that have a matching value in certain columns.
type condition struct {
	segment.Search
	// matches tests one value whose pattern Judge left undecided. It is nil for a condition that only skips blocks.
	matches func(c *block.Column, value uint32) bool
	// ruleOut, if set, checks all of a column's variables in one pass, and sets None for patterns that cannot match.
	ruleOut     func(c *block.Column, verdicts []pattern.Verdict)
	inLines     *lineSearch // of a text search
	negated     bool
	detail      bool // it reads beyond the meta family
	skipSummary bool // do not consult the segment's summary, which has no keys and adds nothing to the index for devices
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
	reach := reachOf(q.WholeWords)
	for i, text := range slices.Concat(q.Text, q.Not) {
		if text != "" {
			c := search(wasSent, pattern.NewNeedle(text, reach))
			if q.InParts {
				c.In = func(name block.Name) bool { return !name.Role().IsVector() && name != block.Gateway }
			}
			if q.InKeys {
				c = withKeys(c, pattern.NewNeedle(text, reach))
			}
			c.ruleOut = notInBlobs(pattern.NewNeedle(text, pattern.Anywhere))
			c.inLines = newLineSearch(text, reach)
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

// wasSent picks the columns that the record itself had. A device that came from a file's name is not
// searched, or else every record of error.log would match "error".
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

// textTest makes a condition from a test on the text of a value.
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

// notInBlobs rules out the values that are stored as plain bytes, with one search over all those of a column.
func notInBlobs(needle *pattern.Needle) func(*block.Column, []pattern.Verdict) {
	return func(column *block.Column, verdicts []pattern.Verdict) {
		if len(column.Blobs()) == 0 || needle.InLong(column.Blobs()) {
			return
		}
		for i := range column.Patterns {
			if column.Patterns[i].Text.IsBlob() {
				verdicts[i] = pattern.None
			}
		}
	}
}

// withKeys makes a search also match an object with a key that has the text.
func withKeys(c condition, needle *pattern.Needle) condition {
	judge := c.Judge
	c.skipSummary, c.Judge = true, func(p pattern.Pattern) (pattern.Verdict, []uint64) {
		if !p.Kind().Scalar() && needle.In(p[1:]) {
			return pattern.All, nil
		}
		return judge(p)
	}
	return c
}

func anyName(role block.Role, names []string) (c condition) {
	if len(names) == 1 && !strings.Contains(names[0], "*") {
		c = equals(hasRole(role), names[0])
	} else {
		exact := map[string]bool{}
		var globs []wildcard.Pattern
		for _, name := range names {
			if exact[name] = true; strings.Contains(name, "*") {
				globs = append(globs, wildcard.Star(name))
			}
		}
		c = textTest(hasRole(role), func(text []byte) bool {
			return exact[string(text)] || slices.ContainsFunc(globs, func(glob wildcard.Pattern) bool { return glob.Matches(text) })
		})
	}
	c.skipSummary = role == block.Device
	return c
}

// MatchesAny reports whether a name is one of those that a list such as Query.Devices picks.
func MatchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return glob == name || strings.Contains(glob, "*") && wildcard.Star(glob).Matches([]byte(name))
	})
}

// DeviceKey is what a Source's filter holds of each device.
func DeviceKey(id []byte) uint64 { return xxh3.Hash(id) }
