package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"edgelog/store"
	"edgelog/store/scan"
)

func TestSearchAmongTooManyPatternsToList(t *testing.T) {
	random, f := rand.New(rand.NewPCG(3, 0)), newFixture(t, store.Options{})
	syllables := strings.Fields("ka Lo mi ne su ta Ri po 电 池 Ü ße \u212a 7 42")
	var messages, lines []string
	for n := range scaled(60_000, 24_000) {
		message := fmt.Sprint("sample ", random.Uint32(), " is ", random.Uint32())
		if n%12 == 0 {
			message = "no route to "
			for range 5 {
				message += syllables[random.IntN(len(syllables))]
			}
		}
		messages = append(messages, message)
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","msg":"%s"}`, start.Unix()-int64(n), n%5, message))
	}
	f.writeSegments(lines, 1)
	for range 40 {
		message := messages[12*random.IntN(len(messages)/12)]
		runes := []rune(message)
		text := string(runes[random.IntN(len(runes)-4):])
		if text = strings.ToLower(text); random.IntN(2) == 0 {
			text = strings.Replace(text, "lo", "LO", 1)
		}
		got, _ := f.query(store.Query{Text: []string{text}, Form: scan.Raw})
		unaided, _ := f.query(store.Query{Text: []string{text}, InKeys: true, Form: scan.Raw})
		if err := difference(rawLines(got), rawLines(unaided)); err != nil || len(got) == 0 && !strings.Contains(message, "\u212a") {
			t.Fatalf("%q is in %d records: %v", text, len(got), err)
		}
		equal, _ := f.query(store.Query{Fields: []scan.Field{{Path: "msg", Value: message}}})
		if want := len(slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return m != message })); len(equal) != want {
			t.Fatalf("%d records are %q, not %d", len(equal), message, want)
		}
	}
	_, all := f.query(store.Query{Form: scan.Meta})
	if _, none := f.query(store.Query{Text: []string{"route to nowhere"}}); none.Stats.Blocks*4 > all.Stats.Blocks {
		t.Errorf("an absent text opens %d blocks of %d", none.Stats.Blocks, all.Stats.Blocks)
	}
}
