package syslog

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// split feeds a stream to a framer in reads of the given size, and refuses messages that reach limit.
func split(stream []byte, size, limit int) (messages []string) {
	var f framer
	var data []byte
	for len(stream) > 0 {
		n := min(size, len(stream), limit-len(data))
		data, stream = append(data, stream[:n]...), stream[n:]
		for message, taken := f.next(data); taken > 0; message, taken = f.next(data) {
			if len(message) > 0 {
				messages = append(messages, string(message))
			}
			data = data[taken:]
		}
		if len(data) == limit {
			f.refuse(data)
			messages, data = append(messages, "refused"), nil
		}
	}
	if rest := f.unfinished(data); len(rest) > 0 {
		messages = append(messages, string(rest))
	}
	return messages
}

func TestFramerFindsWhatWasSent(t *testing.T) {
	const limit = 100
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var stream bytes.Buffer
		var want []string
		for range 10 {
			message, start := "<14>"+strings.Repeat("7 ", random.IntN(60)), stream.Len()
			if random.IntN(2) == 0 {
				message += "\n\x00"
				fmt.Fprint(&stream, len(message), " ", message)
			} else {
				fmt.Fprint(&stream, message, []string{"\n", "\x00"}[random.IntN(2)])
			}
			if stream.Len()-start > limit {
				message = "refused"
			}
			want = append(want, message)
		}
		if got := split(stream.Bytes(), 1+random.IntN(limit), limit); !slices.Equal(got, want) {
			t.Fatalf("%q\ngot  %q\nwant %q", &stream, got, want)
		}
	}
}

// How a stream is cut into reads must not change its messages.
func FuzzFramer(f *testing.F) {
	for _, seed := range []string{"<1>a\n5 <1>b\n3 abc", "12 apples\n0 <1>\x00", "999999999 <", "1234567890 <1>\n", "1 <1 1 1", "40 <" + strings.Repeat("x\n", 30)} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		const limit = 32
		if whole, pieces := split(stream, limit, limit), split(stream, 1+int(size), limit); !slices.Equal(whole, pieces) {
			t.Fatalf("in one read %q\nin many %q", whole, pieces)
		}
	})
}
