package view

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/text/jsonvalue"
)

// names are an enumeration or a CSV table.
type names struct {
	where   string // for the reason of a miss
	exact   map[string]string
	numbers map[string]string // of the keys that are numbers spelled otherwise, such as 007 or 0x10
}

func newNames(where string) *names { return &names{where, map[string]string{}, map[string]string{}} }

func newEnum(enum map[string]string) (*names, error) {
	if len(enum) == 0 {
		return nil, errors.New(`it is empty: write it like { 0 = "Off", 1 = "On" }`)
	}
	n := newNames("the enumeration")
	for key, name := range enum {
		n.add(key, name)
	}
	return n, nil
}

func (n *names) add(key, name string) {
	n.exact[key] = name
	plain := plainValue(key)
	if plain == key {
		return
	}
	if other, taken := n.numbers[plain]; taken && other != name {
		name = "" // 1.1 and 1.10 are told apart only by their spelling
	}
	n.numbers[plain] = name
}

// plainValue gives one spelling for each number, and for true and false, which spreadsheets write in capitals.
func plainValue(text string) string {
	if number := parseNumber(text); number != nil {
		return number.RatString()
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text)
	}
	return text
}

// find matches a string exactly, since "1.10" is another version than "1.1", and a number by its value.
func (n *names) find(value gjson.Result) answer {
	key := jsonvalue.Text(value)
	name, found := n.exact[key]
	if !found && value.Type != gjson.String {
		key = plainValue(key)
		if name, found = n.exact[key]; !found {
			name = n.numbers[key]
		}
	}
	if name == "" {
		return answer{failure: "it is not in " + n.where}
	}
	return answer{text: name}
}

// bitNames name the bits of a number, from the lowest.
type bitNames struct {
	of   [64]string
	none string
}

func newBits(flags map[string]string) (*bitNames, error) {
	if len(flags) == 0 {
		return nil, errors.New(`it is empty: write it like { 0 = "Running", 3 = "Door open" }`)
	}
	b := &bitNames{none: "none"}
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		bit, err := strconv.ParseUint(key, 10, 6)
		if mask, isMask := strings.CutPrefix(key, "0x"); isMask {
			if n, bad := strconv.ParseUint(mask, 16, 64); bad == nil && bits.OnesCount64(n) == 1 {
				bit, err = uint64(bits.TrailingZeros64(n)), nil
			}
		}
		switch {
		case key == "none":
			b.none = flags[key]
		case err != nil:
			return nil, fmt.Errorf("%q is not a bit's number from 0 to 63, one bit's mask such as 0x80, or none", key)
		case b.of[bit] != "":
			return nil, fmt.Errorf("bit %d has two names", bit)
		default:
			b.of[bit] = flags[key]
		}
	}
	return b, nil
}

func (b *bitNames) find(value gjson.Result) answer {
	number := parseNumber(jsonvalue.Text(value))
	if number == nil || !number.IsInt() || !number.Num().IsUint64() {
		return answer{failure: "it is not a whole number from 0 up"}
	}
	var set []string
	var unnamed uint64
	for left := number.Num().Uint64(); left != 0; left &= left - 1 {
		if bit := bits.TrailingZeros64(left); b.of[bit] != "" {
			set = append(set, b.of[bit])
		} else {
			unnamed |= 1 << bit
		}
	}
	switch {
	case unnamed != 0:
		return answer{strings.Join(append(set, fmt.Sprintf("%#x", unnamed)), ", "), "some bits have no name"}
	case set == nil:
		return answer{text: b.none}
	}
	return answer{text: strings.Join(set, ", ")}
}
