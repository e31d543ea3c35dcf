package history

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/text/clip"
)

// maxNameBytes keeps a long key from being repeated in the name of all that it holds.
const maxNameBytes = 512

// A differ lists how two values differ.
type differ struct {
	log    *Log
	fields []Difference
}

// compare takes a field's name with and without the indexes of arrays. A side that is absent does not exist.
func (d *differ) compare(field, unindexed string, old, now gjson.Result) {
	if old.Raw == now.Raw {
		return
	}
	shown, within := d.log.shows(unindexed)
	whole := shown && !d.log.hidesWithin(unindexed)
	switch {
	case !within:
	case old.IsObject() && now.IsObject(), hasMembers(old) && !now.Exists(), hasMembers(now) && !old.Exists():
		d.members(field, unindexed, old, now)
	case hasMembers(old) || hasMembers(now), !whole && old.IsArray() != now.IsArray() && old.Exists() && now.Exists():
		d.compare(field, unindexed, old, gjson.Result{})
		d.compare(field, unindexed, gjson.Result{}, now)
	case old.IsArray() && now.IsArray() && old.Get("#").Num == now.Get("#").Num, !whole && (old.IsArray() || now.IsArray()):
		olds, nows := old.Array(), now.Array()
		count := max(len(olds), len(nows))
		olds, nows = append(olds, make([]gjson.Result, count-len(olds))...), append(nows, make([]gjson.Result, count-len(nows))...)
		if whole && !slices.ContainsFunc(olds, gjson.Result.IsObject) {
			if !slices.EqualFunc(olds, nows, same) {
				d.add(field, old, now)
			}
			return
		}
		for i := range count {
			d.compare(field+"["+strconv.Itoa(i)+"]", unindexed, olds[i], nows[i])
		}
	case shown && !same(old, now):
		d.add(field, old, now)
	}
}

// members goes through those of now in their order, and then those that only old has.
func (d *differ) members(field, unindexed string, old, now gjson.Result) {
	if len(field) > maxNameBytes {
		field = clip.Text(field, maxNameBytes)
	}
	if field != "" {
		field, unindexed = field+".", unindexed[:min(len(unindexed), maxNameBytes)]+"."
	}
	olds, nows := old.Map(), now.Map()
	for _, object := range []gjson.Result{now, old} {
		if !object.Exists() {
			continue
		}
		for key := range object.ForEach {
			if was, is := olds[key.Str], nows[key.Str]; was.Raw != is.Raw {
				name := cmp.Or(key.Str, `""`)
				d.compare(field+name, unindexed+name, was, is)
			}
			delete(olds, key.Str)
			delete(nows, key.Str)
		}
	}
}

func (d *differ) add(field string, old, now gjson.Result) {
	op := Changed
	if !old.Exists() {
		op = Added
	} else if !now.Exists() {
		op = Removed
	}
	d.fields = append(d.fields, Difference{strings.Clone(field), op, json.RawMessage(old.Raw), json.RawMessage(now.Raw)})
}

func hasMembers(value gjson.Result) bool { return value.IsObject() && value.Raw != "{}" }

// same lets 1.0 be 1, but not where a float would lose digits, as of a long id.
func same(a, b gjson.Result) bool {
	const exactDigits = 15
	if a.Raw == b.Raw || a.Type != gjson.Number || b.Type != gjson.Number {
		return a.Raw == b.Raw
	}
	isShort := func(number string) bool { return len(strings.Trim(number, "-0.")) <= exactDigits }
	return a.Num == b.Num && !math.IsInf(a.Num, 0) && isShort(a.Raw) && isShort(b.Raw)
}
