package workload_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/bench/workload"
)

func small(t *testing.T, name string) workload.Workload {
	shapes := workload.Shapes()
	i := slices.IndexFunc(shapes, func(w workload.Workload) bool { return w.Name == name })
	if i < 0 {
		t.Fatalf("there is no shape %s", name)
	}
	shapes[i].Records, shapes[i].Devices = 1234, min(50, shapes[i].Devices)
	return shapes[i]
}

func content(w workload.Workload) (all []byte) {
	for batch := range w.Batches() {
		all = append(all, batch.Lines...)
	}
	return all
}

func decode[R any](t *testing.T, lines []byte) (records []R) {
	for line := range bytes.Lines(lines) {
		var record R
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		records = append(records, record)
	}
	return records
}

type record struct {
	TS                                 time.Time
	Device, Type, Level, Msg, Firmware string
}

func TestEveryShapeIsSeededAndWellFormed(t *testing.T) {
	for _, shape := range workload.Shapes() {
		t.Run(shape.Name, func(t *testing.T) {
			w := small(t, shape.Name)
			lines := content(w)
			if got := bytes.Count(lines, []byte("\n")); got != w.Records {
				t.Errorf("%d lines; want %d", got, w.Records)
			}
			if !bytes.Equal(lines, content(w)) {
				t.Error("one seed gave two workloads")
			}
			if w.Seed++; bytes.Equal(lines, content(w)) {
				t.Error("two seeds gave one workload")
			}
			if w.Foreign {
				return
			}
			records := decode[record](t, lines)
			for _, r := range records {
				if r.TS.Before(w.End.Add(-w.Span)) || !r.TS.Before(w.End) || r.Type != workload.TypeOf(r.Device) || r.Msg == "" {
					t.Fatalf("a stray record: %+v", r)
				}
			}
			if inOrder := slices.IsSortedFunc(records, func(a, b record) int { return a.TS.Compare(b.TS) }); inOrder == (w.Name == "late") {
				t.Errorf("times in order: %v", inOrder)
			}
		})
	}
}

func TestReorderingChangesOnlyTheOrder(t *testing.T) {
	plain, reordered := small(t, "gateway"), small(t, "reordered")
	plain.Records, reordered.Records = 1, 1 // shuffling draws numbers, so later records differ
	a, b := content(plain), content(reordered)
	if bytes.Equal(a, b) || !reflect.DeepEqual(decode[map[string]any](t, a), decode[map[string]any](t, b)) {
		t.Errorf("%s against %s", a, b)
	}
}

func replay(t *testing.T, text string) (workload.Workload, error) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return workload.Replay(path)
}

func TestReplay(t *testing.T) {
	w, err := replay(t, "{\"time\":1,\"uid\":\"abc\"}\r\n\n{\"time\":2,\"uid\":\"abcd\"}")
	if err != nil {
		t.Fatal(err)
	}
	w.Records = 3
	want := `{"device":"node00000","time":1,"uid":"abc"}
{"device":"node00000","time":2,"uid":"abcd"}
{"device":"node00001","time":1,"uid":"abc"}
`
	if got := string(content(w)); got != want || w.TimeKey != "time" || w.Queries()[0].Ask(0).Value != "abcd" {
		t.Errorf("time key %s, question %+v, records:\n%s", w.TimeKey, w.Queries()[0].Ask(0), got)
	}

	if w, err = replay(t, "charging started\nCharging restarted\n"); err != nil {
		t.Fatal(err)
	}
	if word := w.Queries()[0].Ask(0).Text; word != "restarted" {
		t.Errorf("it looks for %q, which a search by substring and one by word would count differently", word)
	}
	for _, unfit := range []string{"\n \n", `{"device":"a"}`} {
		if _, err := replay(t, unfit); err == nil {
			t.Errorf("%q was taken", unfit)
		}
	}
}

func TestStory(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	var lines bytes.Buffer
	if err := workload.NewSite(now).Logs(&lines); err != nil {
		t.Fatal(err)
	}
	crashes, last := 0, map[string]time.Time{}
	for _, r := range decode[record](t, lines.Bytes()) {
		if last[r.Device] = r.TS; r.Level != "fatal" {
			continue
		}
		if crashes++; r.Device != workload.RebootingPump || !strings.HasPrefix(r.Firmware, "4.2.") {
			t.Errorf("a crash that the update does not explain: %+v", r)
		}
	}
	if crashes < 5 {
		t.Errorf("only %d crashes", crashes)
	}
	for device, at := range last {
		if silent := now.Sub(at) > time.Hour; silent != (device == workload.DrainedDoor) {
			t.Errorf("%s was last heard at %v", device, at)
		}
	}
}

func BenchmarkGateway(b *testing.B) {
	w := workload.Gateway()
	w.Records = b.N
	for batch := range w.Batches() {
		b.SetBytes(int64(len(batch.Lines) / batch.Records))
	}
}
