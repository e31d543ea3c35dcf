package view

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/text/jsonvalue"
)

const (
	maxDecimals = 20
	// Past these, exact arithmetic on what a device sent could take any time.
	maxNumberBytes = 64
	maxExponent    = 400
)

// A numberFormat spells numbers. It computes in decimals, so 3712 scaled by 0.001 is 3.712 exactly.
type numberFormat struct {
	unit, thousands, mark string
	decimals              *int
	scale                 *big.Rat
}

// newNumberFormat gives nil for a field that is not said to be a number, which keeps ids as they are.
func newNumberFormat(field FieldSpec, view Spec) (*numberFormat, error) {
	if !field.isNumber() {
		return nil, nil
	}
	n := &numberFormat{thousands: view.Thousands, mark: cmp.Or(view.DecimalMark, "."), decimals: field.Decimals}
	if field.Unit != "" {
		n.unit = " " + field.Unit
	}
	if n.decimals != nil && (*n.decimals < 0 || *n.decimals > maxDecimals) {
		return nil, fmt.Errorf("decimals is %d, and goes from 0 to %d", *n.decimals, maxDecimals)
	}
	if field.Scale != 0 {
		n.scale = parseNumber(strconv.FormatFloat(field.Scale, 'g', -1, 64))
		if n.scale == nil {
			return nil, errors.New("scale must be a number such as 0.001")
		}
	}
	return n, nil
}

// parseNumber reads a decimal, or hex after 0x. It gives nil for anything else.
func parseNumber(text string) *big.Rat {
	if len(text) > maxNumberBytes {
		return nil
	}
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		if n, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return new(big.Rat).SetUint64(n)
		}
		return nil
	}
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if n, _ := strconv.ParseFloat(exponent, 64); math.Abs(n) > maxExponent || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// format spells a number, or a string that is one, without the unit.
func (n *numberFormat) format(value gjson.Result) (text string, ok bool) {
	text = strings.TrimSpace(jsonvalue.Text(value))
	number := parseNumber(text)
	if number == nil {
		return "", false
	}
	if n.scale != nil {
		number.Mul(number, n.scale)
	}
	var decimals int
	if _, sent, _ := strings.Cut(text, "."); n.decimals != nil {
		decimals = *n.decimals
	} else if decimals, _ = number.FloatPrec(); n.scale == nil && !strings.ContainsAny(text, "eE") {
		decimals = len(sent) // 23.50 keeps its zero
	}
	digits, negative := strings.CutPrefix(number.FloatString(decimals), "-")
	text, fraction, _ := strings.Cut(digits, ".")
	for at := len(text) - 3; at > 0 && n.thousands != ""; at -= 3 {
		text = text[:at] + n.thousands + text[at:]
	}
	if fraction != "" {
		text += n.mark + fraction
	}
	if negative && strings.Trim(digits, "0.") != "" {
		text = "-" + text
	}
	return text, true
}
