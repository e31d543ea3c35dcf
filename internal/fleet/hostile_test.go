package fleet_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/fuzzing"
	"edgelog/store"
)

func frame(tag byte, payload []byte) []byte {
	return append(binary.AppendUvarint([]byte{tag}, uint64(len(payload))), payload...)
}

func note(text string) []byte { return frame('N', new(pack.Packer).AppendText(nil, []byte(text))) }

var end = note(`{"end":{}}`)

// badFleet has a gateway "good", with a record in each tier, and one "bad" that has uploaded one.
func badFleet(t testing.TB) (f *testFleet, goodObject store.ListedObject, goodBlock []byte) {
	f = newFleet(t, "bad", "good")
	for _, name := range f.Enrolled() {
		f.append(name, line(1, "pump", 1))
		f.flush(name)
	}
	f.append("good", line(2, "pump", 2))
	var reply bytes.Buffer
	testkit.Check(t, store.FleetOf(f.stores["good"]).Answer(t.Context(), strings.NewReader(fmt.Sprintf(`{"kind":"scan","gateway":"good","tiers":{%q:true}}`, f.bucket)), &reply))
	for goodBlock == nil {
		tag, length := testkit.Must(reply.ReadByte()), testkit.Must(binary.ReadUvarint(&reply))
		if payload := reply.Next(int(length)); tag == 'B' {
			goodBlock = payload
		}
	}
	return f, testkit.Must(store.FleetOf(f.hub).Uploads(t.Context(), "good"))[0], goodBlock
}

// askWith has the bad gateway give one reply to every kind of question. The good one's records must be there, once.
func (f *testFleet) askWith(t testing.TB, reply []byte) (ofBad int, gaps []store.Gap) {
	f.answer = func(gateway string, _ []byte) []byte {
		if gateway == "bad" {
			return append([]byte{}, reply...)
		}
		return nil
	}
	ctx := func() context.Context { return store.WithinFleet(t.Context(), []string{"*"}, time.Minute) }
	counts := map[string]int{}
	result, err := f.hub.Query(ctx(), store.Query{}, func(r *store.Record) error {
		counts[r.Gateway]++
		return nil
	})
	if err != nil || counts["good"] != 2 || len(counts) > 2 {
		t.Fatalf("the answer has %v: %v", counts, err)
	}
	_, err = f.hub.SQL(ctx(), "SELECT gateway, max(temp), count(fields) FROM logs GROUP BY 1", store.SQLOptions{}, func(store.Row) error { return nil })
	testkit.Check(t, err)
	_, err = f.hub.Devices(ctx(), "", func(store.Device) error { return nil })
	testkit.Check(t, err)
	return counts["bad"], result.Incomplete
}

func TestABadReplyCostsOnlyItsOwnGateway(t *testing.T) {
	f, goodObject, goodBlock := badFleet(t)
	label := note(`{"blocks":{"stream":"logs"}}`)
	naming := func(name string) []byte {
		return slices.Concat(note(fmt.Sprintf(`{"objects":[{"name":%q,"size":%d}]}`, name, goodObject.Size)), end)
	}
	if ofBad, gaps := f.askWith(t, slices.Concat(frame('?', []byte("of a later release")), label, frame('B', goodBlock), frame('B', goodBlock), end)); ofBad != 2 || gaps != nil {
		t.Fatalf("a sound reply gives %d records and %v", ofBad, gaps)
	}
	for want, reply := range map[string][]byte{
		"not its own":          naming(goodObject.Name),
		"that is not its own,": naming("bad/../" + goodObject.Name[len("good/logs/"):]),
		"frame of":             binary.AppendUvarint([]byte{'B'}, 1<<40),
		"note is too long":     note(`{"gaps":[` + strings.Repeat("{},", 1<<20) + `{}]}`),
		"of no stream":         frame('B', goodBlock),
		"cannot be one":        note(`{"blocks":{"stream":"` + strings.Repeat("x", 5000) + `"}}`),
		"block that cannot":    slices.Concat(label, frame('B', goodBlock[:len(goodBlock)-1])),
		"has not kept":         note(`{"cached_part":7}`),
		"broke off":            slices.Concat(label, frame('B', goodBlock)),
		"any further":          slices.Concat(label, frame('B', goodBlock), note(`{"end":{"next":{"Time":1},"gaps":[{}]}}`)),
		"too many blocks":      slices.Concat(label, bytes.Repeat(note(`{"devices":[{}]}`), 33<<10)),
		"more cold tiers":      slices.Concat(note(`{"tiers":[{"tier":"file:///elsewhere","name":"x"}]}`), end),
	} {
		if ofBad, gaps := f.askWith(t, reply); want != "any further" && ofBad != 1 || !strings.Contains(fmt.Sprint(gaps), want) || gaps[0].Gateway != "bad" {
			t.Errorf("%s: it gives %d records and %v", want, ofBad, gaps)
		}
	}
}

// FuzzReply puts the checksums right, or nothing would get past them.
func FuzzReply(f *testing.F) {
	fleet, goodObject, goodBlock := badFleet(f)
	header := testkit.Must(pack.Unpack(nil, goodBlock[4:]))
	for mutant := range fuzzing.Mutants(header, 60) {
		f.Add(`{"blocks":{"stream":"logs"},"begin_part":5}`, mutant, `{"end_part":true,"end":{}}`, []byte{})
	}
	f.Add(`{"objects":[{"name":"bad`+goodObject.Name[len("good"):]+`","size":90,"index":20}],"devices":[{"ID":"x","Records":1}]}`, header,
		`{"end":{"next":{"Time":5},"gaps":[{"cause":"x","oldest":"2026-01-01T00:00:00Z"}]}}`, end)
	f.Fuzz(func(t *testing.T, first string, header []byte, last string, rest []byte) {
		packed := pack.AppendStored(nil, header)
		block := append(binary.LittleEndian.AppendUint32(nil, uint32(len(packed))), packed...)
		_, gaps := fleet.askWith(t, slices.Concat(note(first), frame('B', block), note(last), rest))
		if text := fmt.Sprint(gaps); strings.Contains(text, "a bug in edgelog") && !strings.Contains(first+last, "a bug") {
			t.Error(text)
		}
	})
}

func FuzzRequest(f *testing.F) {
	fleet, _, _ := badFleet(f)
	f.Add(`{"kind":"page","limit":2,"after":{"Time":9},"columns":["temp"],"match":{"all":[{"text":{"contains":"id"}}]},"clauses":[{"sql":"temp > 1","timezone":"UTC"}],"cached":"AAAA"}`)
	f.Add(`{"kind":"scan","gateway":"good","tiers":{},"columns":[]}`)
	f.Add(`{"kind":"devices"}`)
	f.Fuzz(func(t *testing.T, request string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a tail has no end
		defer cancel()
		var reply bytes.Buffer
		if err := store.FleetOf(fleet.stores["good"]).Answer(ctx, strings.NewReader(request), &reply); (err == nil) == (reply.Len() == 0) {
			t.Errorf("%d bytes of a reply, and %v", reply.Len(), err)
		}
	})
}
