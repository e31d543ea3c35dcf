package pattern

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSplitFindsVariables(t *testing.T) {
	for text, want := range map[string]string{
		"took 12 ms":                           "took % ms",
		"23.50 and -0.5 and -0.0":              "% and % and -%",
		"meter-000123 on eth0":                 "meter-% on eth%",
		"2.1.3":                                "%.%.%",
		"to 10.0.1.15:8883":                    "to %:%",
		"ab:cf:12:00:9a:ff up":                 "% up",
		"pc=0x400d01a0":                        "pc=0x%",
		"[2016-12-19 16:31:47,999] TRACE":      "[%] TRACE",
		"Nov 12 13:20:06":                      "Nov % %",
		"123e4567-e89b-12d3-a456-426614174000": "%-%-%-%-%",
		"CqKst53mF3det3eDV9":                   "%",
		"AAECAwQ/BgcI+QoLDA==":                 "%",
		"BKIA6QAAAbE=":                         "%=",
		"key SHA256:ab/Cd3Ef+9hIjK1mN/pQr2tUv": "key SHA%:%",
		"GET /api/v2/aB3dE5gH7jK9mN1pQ":        "GET /api/v%/%",
		"q3Zt-8Kx_Vb0RmA7yLw2NcEd":             "%",
		"Sensor-Kitchen_Temperature1":          "Sensor-Kitchen_Temperature%",
		"Kitchen1":                             "Kitchen%",
		"WatchdogResetHandler":                 "WatchdogResetHandler",
		"电池电量低 3 mV":                           "电池电量低 % mV",
	} {
		var s Splitter
		if got := s.Split(String, []byte(text)).AppendMasked(nil, "%"); string(got) != want {
			t.Errorf("%q splits into %q, want %q", text, got, want)
		}
	}
}

func TestFloatEqualsParsing(t *testing.T) {
	for _, text := range []string{"0", "-86", "23.50", "0.1", "-3.799999952316284", "0.30000000000000004", "9007199254740993"} {
		var s Splitter
		p := s.Split(Number, []byte(text))
		slots, _ := p.AppendSlots(nil)
		want, _ := strconv.ParseFloat(text, 64)
		if !p.Numeric() || slots[0].Float(s.Vars[0]) != want {
			t.Errorf("%s: pattern %q with %v does not read as %v", text, p, s.Vars, want)
		}
	}
}

var pieces = []string{"0", "00", "7", "12", "255", "256", "-", ".", ":", ",", " ", "T", "x", "0x", "a", "F", "g", "ab", "\x00",
	"2024-02-29T23:59:59", "2023-02-29 10:00:00", "10:00:61", "10.0.1.15", "a4:cf:12:0b:1c:ff", "A4-CF-12-0B-1C-FF", "deadbeef01",
	"123e4567-e89b-12d3-a456-426614174000", "3.799999952316284", "1234567890123456789", "CqKst53mF3det3eDV9", "q3Zt-8Kx_Vb0RmA7yLw2NcEd", "_", "=", "/", "eUd2aA==", "AQID", "+02:00", "+", "B+I/6QAA", "É", "é", "\xff"}

func TestRandomValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		var text, similar []byte
		for range rng.IntN(7) {
			piece := pieces[rng.IntN(len(pieces))]
			text = append(text, piece...)
			if rng.IntN(4) == 0 {
				piece = pieces[rng.IntN(len(pieces))]
			}
			similar = append(similar, piece...)
		}
		if len(similar) > 0 && rng.IntN(2) == 0 {
			const bytes = "019aAfFgG-.:, /\x00"
			similar[rng.IntN(len(similar))] = bytes[rng.IntN(len(bytes))]
		}
		checkValue(t, text, rng.UintN(64), rng.UintN(64))
		checkMatch(t, text, similar, rng.UintN(64), rng.UintN(64))
	}
	checkValue(t, []byte(strings.Repeat("1 a\x00", 3*MaxVars)), 500, 9)
	checkValue(t, []byte(strings.Repeat("aB3", 100*MaxVars)), 500, 9)
}

func TestTrimmedNumbersKeepTheirSpelling(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, text := range []string{"0", "0.0", "100", "100.0", "-7", "-0.5", "21.5", "21.05", "-0.001", "120.304"} {
		var s Splitter
		d, _ := s.Split(Number, []byte(text)).Decimal()
		whole := NoPoint
		if d.Ending(s.Vars[0]) == PointZero {
			whole = PointZero
		}
		s.Vars[0], _ = d.Rescale(s.Vars[0], 3)
		p := Trimmed(3, whole)
		for range 50 {
			checkPattern(t, &s, p, []byte(text), rng.UintN(8), rng.UintN(8))
		}
		slots, _ := p.AppendSlots(nil)
		want, _ := strconv.ParseFloat(text, 64)
		n, isInteger := slots[0].Integer(s.Vars[0])
		if got := slots[0].Float(s.Vars[0]); got != want || isInteger == strings.Contains(text, ".") || isInteger && float64(n) != want {
			t.Errorf("%s reads as %v, and as the integer %d: %t", text, got, n, isInteger)
		}
	}
}

func FuzzValue(f *testing.F) {
	for _, piece := range pieces {
		f.Add([]byte(piece), uint(0), uint(9))
	}
	f.Fuzz(checkValue)
}

func FuzzMatch(f *testing.F) {
	for _, piece := range pieces {
		f.Add([]byte(piece), []byte(piece), uint(0), uint(9))
	}
	f.Fuzz(checkMatch)
}

func checkMatch(t *testing.T, earlier, text []byte, start, length uint) {
	var s Splitter
	if p := new(Splitter).Split(String, earlier); s.Match(p, text) {
		checkPattern(t, &s, p, text, start, length)
		// A search for a whole text compares variables where the patterns are the same.
		if split := new(Splitter); bytes.Equal(split.Split(String, text), p) && !slices.Equal(split.Vars, s.Vars) {
			t.Fatalf("%q matches %q as %v, but splits into %v", text, p, s.Vars, split.Vars)
		}
	} else if len(s.Vars) > 0 {
		t.Fatalf("%q does not match %q, but left %v", text, p, s.Vars)
	}
}

func TestMatchKnowsEachForm(t *testing.T) {
	const text = "at 2024-02-29T23:59:59.5+01:00 10:00:00 from 10.0.1.15 a4:cf:12:0b:1c:ff id 123e4567-e89b-12d3-a456-426614174000 took -1.50 007"
	for _, text := range []string{text, "eUd2aA=="} {
		var split, matched Splitter
		if p := split.Split(String, []byte(text)); !matched.Match(p, []byte(text)) || !slices.Equal(matched.Vars, split.Vars) {
			t.Errorf("%q matches as %v, but splits into %v", text, matched.Vars, split.Vars)
		}
	}
}

func checkValue(t *testing.T, text []byte, start, length uint) {
	var s Splitter
	checkPattern(t, &s, s.Split(String, text), text, start, length)
}

// checkPattern demands that text comes back, and that no verdict hides it from a search for a part of it.
func checkPattern(t *testing.T, s *Splitter, p Pattern, text []byte, start, length uint) {
	slots, ok := p.AppendSlots(nil)
	if got := p.Append(nil, s.Vars, 1, s.Blobs); !ok || len(slots) != len(s.Vars) || !bytes.Equal(got, text) {
		t.Fatalf("%q came back as %q, from %q and %v", text, got, p, s.Vars)
	}
	start %= uint(len(text) + 1)
	part := string(text[start:min(uint(len(text)), start+length%64)])
	for _, needle := range []*Needle{NewNeedle(string(text), Whole), NewNeedle(part, Whole), NewNeedle(part, Words),
		NewNeedle(part, Anywhere), NewNeedle(strings.ToUpper(part), Anywhere), NewNeedle(part+"7", Anywhere)} {
		verdict, keys := needle.Judge(p)
		hasKey := false
		for i, slot := range slots {
			hasKey = hasKey || slot.IsID() && slices.Contains(keys, slot.Key(s.Vars[i], s.Blobs))
		}
		if in := needle.In(text); in && (verdict == None || verdict == WithKey && !hasKey) || !in && verdict == All {
			t.Fatalf("%q (reach %d) in %q is %v, but the verdict is %d", needle.text, needle.reach, text, in, verdict)
		}
	}
}

func TestInLongFindsTextAcrossPieces(t *testing.T) {
	needle := NewNeedle("Needle", Anywhere)
	for at := 8<<10 - 8; at < 8<<10+8; at++ {
		text := slices.Concat(bytes.Repeat([]byte("x"), at), []byte("nEEDLE"), bytes.Repeat([]byte("x"), 9000))
		if !needle.InLong(text) || needle.InLong(text[at+1:]) {
			t.Errorf("wrong with the needle at %d", at)
		}
	}
}

func TestLowerASCII(t *testing.T) {
	text := make([]byte, 256+3)
	for i := range text {
		text[i] = byte(i + 'A')
	}
	text = appendLowered(nil, text)
	for i, got := range text {
		want := byte(i + 'A')
		if want >= 'A' && want <= 'Z' {
			want += 'a' - 'A'
		}
		if got != want {
			t.Errorf("%#x became %#x", byte(i+'A'), got)
		}
	}
}

func TestJudgeRulesOut(t *testing.T) {
	var s Splitter
	p := s.Split(String, []byte("watchdog reset after 12 ms at pc=0x400d01a0"))
	for text, want := range map[string]Verdict{"WatchDog": All, "timeout": None, "after 7 ms": Some, "pc=0x400d0000": WithKey, "pc=0x400d": Some, "after x": None} {
		if got, _ := NewNeedle(text, Anywhere).Judge(p); got != want {
			t.Errorf("%q: verdict %d, want %d", text, got, want)
		}
	}
}
