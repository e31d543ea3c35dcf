package transcode

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"edgelog/internal/parse"
	"edgelog/internal/testkit/fuzzing"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// values are hex and JSON. Most of CBOR's are from Appendix A of RFC 8949.
var values = map[Format]map[string]string{
	CBOR: {
		"00": "0", "1818": "24", "1a000f4240": "1000000", "1bffffffffffffffff": "18446744073709551615", "3903e7": "-1000",
		"3bffffffffffffffff": "-18446744073709551616", "c249010000000000000000": "18446744073709551616", "c349010000000000000000": "-18446744073709551617",
		"f93e00": "1.5", "f97bff": "65504", "f9c400": "-4", "f90001": "5.960464477539063e-8", "f97c00": "null", "f97e00": "null",
		"fa47c35000": "100000", "fa41ad999a": "21.7", "fb3ff199999999999a": "1.1", "fb7e37e43c8800759c": "1e+300", "fbfff0000000000000": "null",
		"f4": "false", "f5": "true", "f6": "null", "f7": "null", "c48221196ab3": "27315e-2", "c11a514b67b0": "1363896240",
		"4401020304": `"AQIDBA=="`, "62225c": `"\"\\"`, "62c3bc": `"ü"`, "7f657374726561646d696e67ff": `"streaming"`, "5f42010243030405ff": `"AQIDBAU="`,
		"80": "[]", "9f018202039f0405ffff": "[1,[2,3],[4,5]]", "a201020304": `{"1":2,"3":4}`, "bf6346756ef563416d7421ff": `{"Fun":true,"Amt":-2}`,
	},
	MessagePack: {
		"7f": "127", "f4": "-12", "cfffffffffffffffff": "18446744073709551615", "d38000000000000000": "-9223372036854775808",
		"ca41ad999a": "21.7", "cb3ff199999999999a": "1.1", "ca7fc00000": "null", "c0": "null", "c3": "true",
		"a2c3bc": `"ü"`, "d9017b": `"{"`, "c4020102": `"AQI="`, "d40507": `"Bw=="`, "c702090102": `"AQI="`,
		"d6ff684ee180": `"2025-06-15T15:06:40Z"`, "d700684ee1800ee6b280": `"2025-06-15T15:06:40.25Z"`,
		"dc00020190": "[1,[]]", "82a17a01 0280": `{"z":1,"2":{}}`,
	},
}

// inRecord gives {"z":value,"a":1}, whose keys are not in sorted order.
func inRecord(format Format, value string) []byte {
	if format == CBOR {
		return unhex("a2 617a" + value + "6161 01")
	}
	return unhex("82 a17a" + value + "a161 01")
}

func TestValues(t *testing.T) {
	for format, cases := range values {
		for value, text := range cases {
			message := inRecord(format, value)
			if got, detected, _ := Detect(message); string(got) != `{"z":`+text+`,"a":1}` || detected != format {
				t.Errorf("%s %s: got %s as %q; want %s", format, value, got, detected, text)
			}
			for length := 1; length < len(message); length++ {
				if got, err := Lines(format, message[:length]); err == nil {
					t.Errorf("%s %x is cut short, and gave %s", format, message[:length], got)
				}
			}
		}
	}
}

func TestWhatARecordIs(t *testing.T) {
	for _, c := range []struct {
		format     Format
		hex, want  string
		isDetected bool
	}{
		{CBOR, "82 a1616101 a1616202", "{\"a\":1}\n{\"b\":2}", true},
		{CBOR, "d9d9f7 9f a1616101 ff a1616202", "{\"a\":1}\n{\"b\":2}", true},
		{CBOR, "81 a2 006174 0207", `{"0":"t","2":7}`, false},
		{CBOR, "820102 07", "{\"value\":[1,2]}\n{\"value\":7}", false},
		{CBOR, "a0", "{}", false},
		{MessagePack, "92 81a16101 81a16202", "{\"a\":1}\n{\"b\":2}", true},
		{MessagePack, "92 d700684ee1800ee6b280 81a16101", `{"date":"2025-06-15T15:06:40.25Z","a":1}`, true},
		{MessagePack, "92 92d700684ee18000000000 80 81a16101", `{"date":"2025-06-15T15:06:40Z","a":1}`, true},
		{MessagePack, "92 92ce684ee180 81a16d02 81a16101", `{"date":1750000000,"metadata":{"m":2},"a":1}`, true},
		{MessagePack, "92 a174 81a16101", `{"value":["t",{"a":1}]}`, false},
	} {
		got, err := Lines(c.format, unhex(c.hex))
		if _, _, isDetected := Detect(unhex(c.hex)); err != nil || string(got) != c.want || isDetected != c.isDetected {
			t.Errorf("%s %s: got %s, %v, detected %v", c.format, c.hex, got, err, isDetected)
		}
	}
}

func TestPackedStructsAreNotMistaken(t *testing.T) {
	random, message := rand.New(rand.NewPCG(1, 2)), make([]byte, 32)
	for range 100_000 {
		message = message[:1+random.IntN(cap(message))]
		for i := range message {
			message[i] = byte(random.Uint32())
		}
		if got, _, ok := Detect(message); ok {
			t.Errorf("%x was read as %s", message, got)
		}
	}
}

func TestLimits(t *testing.T) {
	for format, opening := range map[Format]string{CBOR: "\x81", MessagePack: "\x91"} {
		if _, err := Lines(format, bytes.Repeat([]byte(opening), 1<<20)); !errors.Is(err, errTooDeep) {
			t.Errorf("%s, nested: got %v", format, err)
		}
		if _, err := Lines(format, make([]byte, 1<<20)); !errors.Is(err, ErrMessageTooLong) {
			t.Errorf("%s, many records: got %v", format, err)
		}
	}
	for format, claim := range map[Format]string{CBOR: "9b ffffffffffffffff 00", MessagePack: "dd ffffffff 00"} {
		if _, err := Lines(format, unhex(claim)); !errors.Is(err, errCutShort) {
			t.Errorf("%s, a false count: got %v", format, err)
		}
	}
	long := msgp.AppendString(unhex("81 a161"), strings.Repeat("x", parse.MaxRecordBytes))
	r := NewReader(MessagePack, append(long, unhex("81 a162 02")...))
	if _, err := r.Next(); !errors.Is(err, ErrTooLong) {
		t.Errorf("a long record: got %v", err)
	}
	if got, err := r.Next(); string(got) != `{"b":2}` {
		t.Errorf("after a long record: got %.100s, %v", got, err)
	}
}

func fuzzFormat(f *testing.F, format Format) {
	for value := range values[format] {
		for mutant := range fuzzing.Mutants(inRecord(format, value), 10) {
			f.Add(mutant)
		}
	}
	f.Add(unhex("92 92d700684ee18000000000 81a16d02 81a16101"))
	f.Fuzz(func(t *testing.T, message []byte) {
		lines, _ := Lines(format, message)
		for line := range bytes.Lines(lines) {
			if line[0] != '{' || !json.Valid(line) {
				t.Errorf("%x gave %q", message, line)
			}
		}
	})
}

func FuzzCBOR(f *testing.F)        { fuzzFormat(f, CBOR) }
func FuzzMessagePack(f *testing.F) { fuzzFormat(f, MessagePack) }
