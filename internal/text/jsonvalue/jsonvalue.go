// Package jsonvalue shows JSON values as plain text.
package jsonvalue

import "github.com/tidwall/gjson"

// Text spells a value: a string without its quotes, null as nothing, and the rest as it was sent.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	}
	return value.Raw
}
