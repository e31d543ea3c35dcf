package scan

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// equals matches the values that equal a text. Where a value has the same pattern as the text, it
// compares their variables, which is faster than rebuilding the value.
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
	c.ruleOut = func(column *block.Column, verdicts []pattern.Verdict) {
		for i := range column.Patterns {
			p, last := &column.Patterns[i], len(splitter.Vars)-1
			if last >= 0 && len(splitter.Blobs) == 0 && bytes.Equal(p.Text, own) && !slices.Contains(column.Stream(p, last), splitter.Vars[last]) {
				verdicts[i] = pattern.None
			}
		}
	}
	return c
}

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
	} else if number, ok := readNumber(field.Value); ok && math.IsInf(number, 0) {
		// Too large to compare by value, so it matches only as it is spelled. An index has it as a number all the same.
		c.Values = append(c.Values, segment.NumberKey(number))
	} else if ok && field.Path == "msg" {
		c = textTest(in, func(text []byte) bool { // a message is text, and counts as the number that it spells
			text = bytes.TrimSpace(text)
			own, ok := readNumber(text)
			return ok && own == number && (math.Abs(number) < exactBelow || sameDigits(text, field.Value))
		})
	} else if ok {
		c = withNumbers(c, field.Value, number)
	}
	c.detail = true
	return c
}

// readNumber reads a decimal number. One that is too large for a float is infinite.
func readNumber[T string | []byte](text T) (float64, bool) {
	for i := range len(text) {
		if strings.IndexByte("0123456789+-.eE", text[i]) < 0 {
			return 0, false
		}
	}
	number, err := strconv.ParseFloat(string(text), 64)
	return number, err == nil || errors.Is(err, strconv.ErrRange)
}

// exactBelow is where floats stop holding every integer.
const exactBelow = 1 << 53

// sameDigits compares two spellings of one large float. Ids differ in digits that a float loses.
func sameDigits(a []byte, b string) bool {
	return string(a) == b || bytes.ContainsAny(a, ".eE") || strings.ContainsAny(b, ".eE")
}

// withNumbers makes a condition compare numbers by value, so that 23.5 finds 23.50.
func withNumbers(c condition, spelled string, number float64) condition {
	judge, matches, ruleOut := c.Judge, c.matches, c.ruleOut
	var text []byte
	c.Text = "" // the number may be spelled otherwise
	c.Numbers, c.Values = &segment.Range{Least: number, Most: number}, append(c.Values, segment.NumberKey(number))
	c.Judge = func(p pattern.Pattern) (pattern.Verdict, []uint64) {
		if p.Kind() == pattern.Number {
			return pattern.Some, nil
		}
		return judge(p)
	}
	c.ruleOut = func(column *block.Column, verdicts []pattern.Verdict) {
		ruleOut(column, verdicts)
		for i := 0; i < len(column.Patterns) && math.Abs(number) < exactBelow; i++ {
			if p := &column.Patterns[i]; p.Text.Numeric() && p.Slots[0].IsInteger() && !slices.Contains(column.Stream(p, 0), int64(number)) {
				verdicts[i] = pattern.None
			}
		}
	}
	c.matches = func(column *block.Column, value uint32) bool {
		p := &column.Patterns[column.PatternOf[value]]
		if p.Text.Kind() != pattern.Number {
			return matches(column, value)
		}
		if own, _ := column.Number(value); own != number || number > -exactBelow && number < exactBelow {
			return own == number
		}
		text = column.AppendText(text[:0], value)
		return sameDigits(text, spelled)
	}
	return c
}
