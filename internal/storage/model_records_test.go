package storage_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/storage/pattern"
	"edgelog/store"
	"edgelog/store/record"
)

// A modelRecord is a line and all that the store should know of it.
type modelRecord struct {
	store.Record
	values []modelValue
	// canRepeat holds while sending the line again must make a duplicate.
	canRepeat bool
}

// A modelValue is a scalar that was sent.
type modelValue struct {
	path, text string
	kind       pattern.Kind
}

// A generator makes records whose lines are all different.
type generator struct {
	*rand.Rand
	made int
}

const givenDevice = "sender"

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// An objectWriter writes JSON as the store gives it back.
type objectWriter struct {
	*modelRecord
	all, fields []string
}

func (w *objectWriter) text(path, text string) string {
	w.values = append(w.values, modelValue{path, text, pattern.String})
	return string(record.AppendQuoted(nil, text))
}

func (w *objectWriter) bare(path, text string) string {
	kind := pattern.Keyword
	if text[0] <= '9' {
		kind = pattern.Number
	}
	w.values = append(w.values, modelValue{path, text, kind})
	return text
}

func (w *objectWriter) part(key, value string) { w.all = append(w.all, `"`+key+`":`+value) }

func (w *objectWriter) field(key, value string) {
	w.part(key, value)
	w.fields = append(w.fields, w.all[len(w.all)-1])
}

// record makes a JSON object, or a plain line. Send plain lines in batches of their own, since beside
// records with stamps they would take those times.
func (g *generator) record(stream string, now time.Time, isPlain bool) *modelRecord {
	g.made++
	r := &modelRecord{Record: store.Record{Stream: stream, Received: now.Truncate(time.Second), Device: givenDevice}}
	r.Place.Time = now.UnixNano()
	w := &objectWriter{modelRecord: r}
	if isPlain {
		r.Msg = fmt.Sprintf("line %d: %s", g.made, g.message())
		r.Raw, r.values = r.Msg, []modelValue{{"msg", r.Msg, pattern.String}}
		return r
	}
	g.addParts(w, g.addStamp(w, now))
	w.field("n", w.bare("n", strconv.Itoa(g.made)))
	for range g.IntN(3) {
		g.addField(w)
	}
	r.Raw, r.Fields = "{"+strings.Join(w.all, ",")+"}", "{"+strings.Join(w.fields, ",")+"}"
	return r
}

func (g *generator) addStamp(w *objectWriter, now time.Time) (believable bool) {
	const day = 24 * time.Hour
	stamp := now.Add(-time.Duration(g.IntN(5000)) * time.Millisecond)
	switch g.IntN(40) {
	case 0:
		return false
	case 1:
		w.field("ts", w.text("ts", oneOf(g, "1970-01-01T00:00:05Z", "2099-01-01T00:00:00Z")))
		return false
	case 2, 3, 4, 5:
		stamp = now.Truncate(time.Hour)
	case 6, 7, 8:
		stamp = stamp.Add(-time.Duration(g.Int64N(int64(10 * day))))
	case 9:
		if g.oneIn(50) {
			stamp = stamp.Add(oneOf(g, -3000*day, 200*day))
		}
	}
	if g.oneIn(4) {
		stamp = stamp.Truncate(time.Millisecond)
		w.part("ts", w.bare("ts", strconv.FormatInt(stamp.UnixMilli(), 10)))
	} else {
		w.part("ts", w.text("ts", stamp.Format(time.RFC3339Nano)))
	}
	w.Place.Time = stamp.UnixNano()
	return true
}

func (g *generator) addParts(w *objectWriter, stamped bool) {
	if !g.oneIn(20) {
		kind := oneOf(g, "pump", "pump", "pump", "meter", "Valve")
		w.Device = fmt.Sprintf("%s-%d", kind, g.IntN(1+g.IntN(2)*300))
		key := oneOf(g, "device", "device", "host")
		w.part(key, w.text(key, w.Device))
		if !g.oneIn(5) {
			w.Type = kind
			w.part("type", w.text("type", kind))
		}
	}
	if level := oneOf(g, "", "debug", "info", "info", "WARNING", "E", "fatal"); level != "" {
		w.Level = record.ParseLevel(level)
		w.part("level", w.text("level", level))
	}
	if w.Module = oneOf(g, "", "wifi", "mqtt", "adc2"); w.Module != "" {
		w.part("module", w.text("module", w.Module))
	}
	if !g.oneIn(10) {
		w.Msg = g.message()
		w.part("msg", w.text("msg", w.Msg))
	}
	if !g.oneIn(4) {
		w.Seq, w.canRepeat = strconv.Itoa(g.IntN(3)), stamped // few, so that only content tells some records apart
		w.part("seq", w.bare("seq", w.Seq))
	}
}

func (g *generator) message() string {
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("Timeout after %d ms", g.IntN(2000))
	case 1:
		return fmt.Sprintf("request %016x done in %.2f s", g.Uint64(), g.Float64()*30)
	case 2:
		return fmt.Sprintf("lease 10.0.%d.%d, offset %03d", g.IntN(4), g.IntN(256), g.IntN(400)-200)
	case 3: // too many patterns for a summary to list
		return fmt.Sprintf("%c%c%c%s %s", 'g'+g.IntN(20), 'g'+g.IntN(20), 'g'+g.IntN(20), oneOf(g, "ing", "ed"), oneOf(g, "well", "and FAILED", "again"))
	}
	return oneOf(g, "beacon lost", "beacon found", "Überdruck im Kessel", "said \"no\"\tat C:\\tmp", "100% done")
}

func (g *generator) addField(w *objectWriter) {
	switch g.IntN(6) {
	case 0:
		w.field("temp", w.bare("temp", fmt.Sprintf("%.*f", g.IntN(3), float64(g.IntN(200)-50)/2)))
	case 1:
		w.field("order", w.text("order", fmt.Sprintf("A-%06d", g.IntN(1e6))))
	case 2:
		w.field("net", `{"ip":`+w.text("net.ip", fmt.Sprintf("10.1.0.%d", g.IntN(50)))+`,"rssi":`+w.bare("net.rssi", strconv.Itoa(-g.IntN(90)))+"}")
	case 3:
		key := fmt.Sprintf("k%d", g.made/50+g.IntN(3))
		w.field(key, g.anyValue(w, key, 2))
	default:
		w.field("mixed", g.anyValue(w, "mixed", 3))
	}
}

func (g *generator) anyValue(w *objectWriter, path string, depth int) string {
	var items []string
	switch kind := g.IntN(6); {
	case kind == 0 && depth > 0:
		for range g.IntN(4) {
			items = append(items, g.anyValue(w, path, depth-1))
		}
		return "[" + strings.Join(items, ",") + "]"
	case kind == 1 && depth > 0:
		for _, key := range []string{"x", "y"}[g.IntN(3):] {
			items = append(items, `"`+key+`":`+g.anyValue(w, path+"."+key, depth-1))
		}
		return "{" + strings.Join(items, ",") + "}"
	case kind == 2:
		return w.text(path, oneOf(g, "", "7", "7.0", "true", g.message()))
	}
	return w.bare(path, oneOf(g, "true", "null", "7", "7.0", "0.7e1", "-0", "0", "9223372036854775807", "-9223372036854775808", strconv.Itoa(g.IntN(100))))
}
