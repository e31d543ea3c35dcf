package lex

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestIndexByteAgreesWithTheLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for length := range 200 {
		text := make([]byte, length)
		_, _ = random.Read(text)
		for c := range 256 {
			if got, want := IndexByte(text, byte(c)), bytes.IndexByte(text, byte(c)); got != want {
				t.Fatalf("%#x is at %d of %x, want %d", c, got, text, want)
			}
		}
	}
}
