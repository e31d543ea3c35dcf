package value

import (
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/parse"
)

// IsArray reports whether the value is a JSON array.
func (v Value) IsArray() bool { return v.Kind == JSON && *v.text == '[' }

// Elements calls yield for each element of an array until it returns false.
func (v Value) Elements(yield func(Value) bool) {
	gjson.Parse(v.Text()).ForEach(func(_, element gjson.Result) bool { return yield(ofJSON(element)) })
}

// Leaves is Elements, but opens arrays within arrays. A value that is no array is its own only leaf.
func (v Value) Leaves(yield func(Value) bool) { v.leaves(yield) }

func (v Value) leaves(yield func(Value) bool) (more bool) {
	if !v.IsArray() {
		return yield(v)
	}
	more = true
	v.Elements(func(element Value) bool {
		more = element.leaves(yield)
		return more
	})
	return more
}

// At follows a dotted path into an object. A path through an array gives an array of all that it reaches.
// Otherwise the first value counts, if keys that have dots give the path several.
func (v Value) At(path string) Value {
	if v.Kind != JSON {
		return Value{}
	}
	var search pathSearch
	if search.follow(gjson.Parse(v.Text()), path, false); search.array != nil {
		return OfBytes(JSON, append(search.array, ']'))
	}
	return search.single
}

type pathSearch struct {
	single Value
	found  bool   // single is set
	array  []byte // not yet closed
}

func (s *pathSearch) follow(within gjson.Result, path string, inArray bool) {
	isArray := within.IsArray()
	within.ForEach(func(key, member gjson.Result) bool {
		switch rest, onPath := strings.CutPrefix(path, key.Str); {
		case isArray && member.Type == gjson.JSON:
			s.follow(member, path, true)
		case isArray || !onPath:
		case rest == "" && inArray:
			s.array = append(AppendSeparator(s.array), member.Raw...)
		case rest == "":
			if !s.found {
				s.single, s.found = ofJSON(member), true
			}
			return false
		case rest[0] == '.' && member.Type == gjson.JSON:
			s.follow(member, rest[1:], inArray)
		}
		return true
	})
}

// AppendSeparator readies the text of an array, which may be empty so far, for one more element.
func AppendSeparator(array []byte) []byte {
	if len(array) == 0 {
		return append(array, '[')
	}
	return append(array, ',')
}

func ofJSON(r gjson.Result) Value {
	switch r.Type {
	case gjson.String:
		return OfString(Text, r.Str)
	case gjson.Number:
		return ParseNumber(r.Raw)
	case gjson.True, gjson.False:
		return OfBool(r.Type == gjson.True)
	case gjson.JSON:
		return OfString(JSON, r.Raw)
	}
	return Value{}
}

// ParseJSON reads text from any source, and gives NULL unless it is JSON that a record could hold.
func ParseJSON(text string) Value {
	if strings.Count(text, "[")+strings.Count(text, "{") > parse.MaxFields || !gjson.Valid(text) {
		return Value{}
	}
	return ofJSON(gjson.Parse(gjson.Get(text, "@ugly").Raw)) // on one line, as records are
}

// Len counts the elements of an array.
func (v Value) Len() int64 { return gjson.Get(v.Text(), "#").Int() }
