package alert

import (
	"encoding/binary"
	"reflect"
	"testing"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/fuzzing"
)

// sampleState has an entry of each kind.
func sampleState() *state {
	st := newState(1 << 20)
	st.setRules([]definition{testkit.Must(define("a", Spec{Silent: "1h"})), testkit.Must(define("b", Spec{When: "temp > 0"})),
		testkit.Must(define("c", Spec{NewPattern: true})), testkit.Must(define("d", Spec{Problems: true}))})
	st.running = time.Minute
	st.devices[keyOf([]byte("slow"))] = device{skew: 60, lag: 60}
	st.learn(st.rules[0], baseline{devices: map[string]struct{}{"slow": {}, "": {}}})
	st.observeState(st.rules[1], &sighting{device: []byte("slow"), key: keyOf([]byte("slow")), at: 7})
	st.learn(st.rules[2], baseline{patterns: map[uint64]struct{}{42: {}}})
	st.takeAnswer(st.rules[3], answerOfProblems([]string{"the disk is full"}))
	return st
}

func TestAStateComesBackAsItWasSaved(t *testing.T) {
	saved, read := sampleState(), newState(0)
	testkit.Check(t, read.decode(testkit.Must(saved.encode(nil))))
	entries := func(st *state) []any {
		all := []any{st.devices}
		for _, r := range st.rules {
			all = append(all, r.alerts, r.watches, r.patterns, r.rows)
		}
		return all
	}
	if got, want := entries(read), entries(saved); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// FuzzEntries gives the chunk right checksums, since those would stop any damage before the decoder.
func FuzzEntries(f *testing.F) {
	chunks := pack.NewReader(testkit.Must(sampleState().encode(nil)))
	header := chunks.Bytes()
	for mutant := range fuzzing.Mutants(testkit.Must(pack.Unpack(nil, chunks.Bytes())), 200) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, entries []byte) {
		data, st := pack.AppendBytes(pack.AppendBytes(nil, header), pack.AppendStored(nil, entries)), newState(0)
		if st.decode(binary.LittleEndian.AppendUint32(data, pack.Checksum(data))) == nil {
			testkit.Check(t, newState(0).decode(testkit.Must(st.encode(nil))))
		}
	})
}
