package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-faster/jx"
)

// document reads a body that is one object, and calls each for the elements of its list.
// An object that has other members and no such list is some other format, and must not pass for empty.
func document(j *jx.Decoder, list, alias string, each func(*jx.Decoder) error) error {
	var found, others bool
	err := j.ObjBytes(func(j *jx.Decoder, key []byte) error {
		if string(key) != list && string(key) != alias {
			others = true
			return j.Skip()
		}
		found = true
		return elements(j, each)
	})
	switch {
	case err != nil:
		return err
	case others && !found:
		return fmt.Errorf("it has no %q; plain JSON records go to /api/v1/ingest", list)
	case j.Skip() != io.EOF:
		return errors.New("more follows the end of the object")
	}
	return nil
}

// elements takes null for an empty array.
func elements(j *jx.Decoder, each func(*jx.Decoder) error) error {
	if j.Next() == jx.Null {
		return j.Null()
	}
	return j.Arr(each)
}

// members takes null for an empty object, and passes over members that are null.
func members(j *jx.Decoder, each func(j *jx.Decoder, key []byte) error) error {
	if j.Next() == jx.Null {
		return j.Null()
	}
	return j.ObjBytes(func(j *jx.Decoder, key []byte) error {
		if j.Next() == jx.Null {
			return j.Null()
		}
		return each(j, key)
	})
}

// rawValue gives a value as it is spelled.
func rawValue(j *jx.Decoder) ([]byte, error) {
	raw, err := j.Raw()
	return bytes.TrimSpace(raw), err
}

// numeral gives a number's text, which may be in quotes.
func numeral(j *jx.Decoder) ([]byte, error) {
	if j.Next() == jx.String {
		return j.StrBytes()
	}
	return rawValue(j)
}

func integer(j *jx.Decoder) (int64, error) {
	text, err := numeral(j)
	if err != nil {
		return 0, err
	}
	whole, err := strconv.ParseInt(string(text), 10, 64)
	if err == nil {
		return whole, nil
	}
	// JavaScript and Lua print large numbers with an exponent.
	if number, err := strconv.ParseFloat(string(text), 64); err == nil && number == float64(int64(number)) {
		return int64(number), nil
	}
	return 0, fmt.Errorf("%.40q is not a whole number of up to 63 bits", text)
}

// headed reads an object whose list needs its head read first, whichever comes first.
func (d *Decoder) headed(j *jx.Decoder, head string, readHead func(*jx.Decoder, []byte) error, list, alias string, each func(*jx.Decoder) error) error {
	var seen bool
	var early []byte
	err := members(j, func(j *jx.Decoder, key []byte) (err error) {
		switch {
		case string(key) == head:
			seen = true
			return members(j, readHead)
		case string(key) != list && string(key) != alias:
			return j.Skip()
		case seen:
			return elements(j, each)
		}
		early, err = j.Raw()
		if d.Rest != nil { // the next read would overwrite it
			early = bytes.Clone(early)
		}
		return err
	})
	if err != nil || early == nil {
		return err
	}
	return elements(jx.DecodeBytes(early), each)
}
