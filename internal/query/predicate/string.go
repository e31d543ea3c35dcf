package predicate

import (
	"encoding/json"
	"unicode/utf8"
)

// A String is text that JSON carries byte for byte. A JSON string cannot hold bytes that are not
// UTF-8, and a deletion must not pick other records once it is written down. So such text is
// written as {"base64":"…"}.
type String string

type rawBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (s String) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(s)) {
		return json.Marshal(string(s))
	}
	return json.Marshal(rawBytes{[]byte(s)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *String) UnmarshalJSON(data []byte) error {
	var raw rawBytes
	if json.Unmarshal(data, &raw) == nil && len(raw.Base64) > 0 {
		*s = String(raw.Base64)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// Names are strings that JSON carries as it does a String.
type Names []string

// MarshalJSON implements json.Marshaler.
func (n Names) MarshalJSON() ([]byte, error) { return json.Marshal(convert[String](n)) }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Names) UnmarshalJSON(data []byte) error {
	var list []String
	err := json.Unmarshal(data, &list)
	*n = convert[string](list)
	return err
}

func convert[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, text := range list {
		converted[i] = To(text)
	}
	return converted
}
