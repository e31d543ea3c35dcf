package unpack

import (
	"bytes"
	"io"
	"testing"
)

// FuzzSniff demands that what Sniff has looked at is still there to be read.
func FuzzSniff(f *testing.F) {
	for _, seed := range []string{"", "a", "\x1f\x8b", "BZh91AY&S", "PK\x03\x04"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, whole, err := Sniff(bytes.NewReader(data))
		if got, _ := io.ReadAll(whole); !bytes.Equal(got, data) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
