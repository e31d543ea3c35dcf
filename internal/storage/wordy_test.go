package storage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

func TestSearchAmongTooManyPatternsToList(t *testing.T) {
	random, f := rand.New(rand.NewPCG(3, 0)), newFixture(t, parts.Options{})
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

func TestFiltersOfRareTextHideNoOtherValue(t *testing.T) {
	const devices, each = 9, 4100 // a block for each
	random := rand.New(rand.NewPCG(4, 0))
	word := func(length int) string {
		return strings.Map(func(rune) rune { return 'a' + random.Int32N(26) }, strings.Repeat("x", length))
	}
	// The summary runs out of room for the patterns of note. Beside small blocks it gives them up too, with those of label.
	for _, padding := range []int{1, 5} {
		f := newFixture(t, parts.Options{})
		var lines []string
		for n := range devices * each {
			msg, label, note, pad := fmt.Sprint("took ", 100_000+n), "plain", `"none"`, ""
			switch {
			case n%each == 0:
				msg, label = fmt.Sprint("rare ", n), fmt.Sprint("rare ", n)
			case n == devices*each-1:
				label, note = "the last", "23.5"
			case n%60 == 1:
				label = word(40)
			case n < 1500:
				note = strconv.Quote(word(40))
			}
			for range padding {
				pad += fmt.Sprintf("%016x", random.Uint64())
			}
			lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","msg":"%s","label":"%s","note":%s,"pad":"%s"}`,
				start.Unix()-int64(n), n/each, msg, label, note, pad))
		}
		f.writeSegments(lines, 1)
		for _, q := range []store.Query{{Text: []string{"took 105555"}}, {Text: []string{"rare 8200"}}, {Text: []string{"the last"}},
			{Fields: []scan.Field{{Path: "note", Value: "23.500"}}}} {
			if got, _ := f.query(q); len(got) != 1 {
				t.Errorf("with padding of %d, %q%v is in %d records", padding, q.Text, q.Fields, len(got))
			}
		}
	}
}

func TestAFieldEqualsANumberByValue(t *testing.T) {
	f := newFixture(t, parts.Options{})
	f.write([]string{`{"v":2.50}`, `{"v":2}`, `{"v":9007199254740993}`})
	for value, want := range map[string]int{"2.5": 1, "2.0": 1, "25": 0, "9007199254740993": 1, "9007199254740992": 0} {
		if got, _ := f.query(store.Query{Fields: []scan.Field{{Path: "v", Value: value}}}); len(got) != want {
			t.Errorf("%d records have %s, not %d", len(got), value, want)
		}
	}
}
