package storage_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

func TestTextIsFoundInsideEncodedValues(t *testing.T) {
	random, f := rand.NewChaCha8([32]byte{}), newFixture(t, parts.Options{})
	var payloads, lines []string
	for n := range 400 {
		payload := make([]byte, 15+n) // some too long for one variable
		_, _ = random.Read(payload)
		payloads = append(payloads, base64.StdEncoding.EncodeToString(payload))
		lines = append(lines, fmt.Sprintf(`{"device":"d","payload":%q}`, payloads[n]))
	}
	f.writeSegments(lines, 1)
	for n := 0; n < len(payloads); n += 7 {
		end := min(len(payloads[n]), 260)
		if found, _ := f.query(store.Query{Text: []string{strings.ToLower(payloads[n][end-12 : end])}}); len(found) != 1 {
			t.Fatalf("a part of payload %d is in %d records", n, len(found))
		}
	}
	if found, _ := f.query(store.Query{Not: []string{"meltdown"}}); len(found) != len(lines) {
		t.Errorf("%d records lack a word that none has", len(found))
	}
}
