package sparkplug

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/source/transcode"
	"edgelog/internal/testkit/fuzzing"
)

// The fields of a metric's value.
const asInt, asLong, asFloat, asString, asBytes, asDataset, asTemplate = 10, 11, 12, 15, 16, 17, 18

// proto encodes pairs of a field's number and its value.
func proto(pairs ...any) string {
	var marshaler easyproto.Marshaler
	m := marshaler.MessageMarshaler()
	for i := 0; i < len(pairs); i += 2 {
		switch number := uint32(pairs[i].(int)); v := pairs[i+1].(type) {
		case int:
			m.AppendInt64(number, int64(v))
		case int64:
			m.AppendInt64(number, v)
		case uint32:
			m.AppendUint32(number, v)
		case datatype:
			m.AppendUint32(number, uint32(v))
		case float32:
			m.AppendFloat(number, v)
		case string:
			m.AppendString(number, v)
		}
	}
	return string(marshaler.Marshal(nil))
}

// withMetric is a payload, or a template, of one metric. Joined, they make one of several.
func withMetric(pairs ...any) string { return proto(payloadMetrics, proto(pairs...)) }

func declared(name string, alias int, t datatype) string {
	return withMetric(metricName, name, metricAlias, alias, metricDatatype, t)
}

// A gateway loads its births from the positions for each message, as if it had restarted.
type gateway struct {
	*testing.T
	positions map[string][]byte
}

func newGateway(t *testing.T) gateway { return gateway{t, map[string][]byte{}} }

func (g gateway) take(topicEnd, payload string) (Decoded, error) {
	topic, _ := ParseTopic("spBv1.0/g/" + topicEnd)
	d, err := LoadBirths("p/", g.positions).Decode(topic, "d", []byte(payload))
	for _, p := range d.Positions {
		if g.positions[p.Name] = p.Value; len(p.Value) == 0 {
			delete(g.positions, p.Name)
		} else if len(p.Name)+len(p.Value) > 64<<10 {
			g.Errorf("the position %s is too large for the store", p.Name)
		}
	}
	return d, err
}

var envelope = regexp.MustCompile(`"device":"d",|"sparkplug":\{[^}]*\},?`)

// reads compares a message's records, without their device and their member "sparkplug".
func (g gateway) reads(topicEnd, payload, want string) {
	g.Helper()
	d, err := g.take(topicEnd, payload)
	if got := envelope.ReplaceAllString(string(d.Lines), ""); err != nil || got != want || d.Unresolved != strings.Contains(want, "alias_") {
		g.Errorf("%s: got %.300s, %v, unresolved %v; want %s", topicEnd, got, err, d.Unresolved, want)
	}
}

var values = []struct {
	datatype datatype
	field    int
	value    any
	want     string
}{
	{int8Type, asInt, 244, "-12"}, {int8Type, asInt, uint32(1<<32 - 12), "-12"}, {int16Type, asInt, 65524, "-12"},
	{int32Type, asInt, uint32(1<<32 - 12), "-12"}, {int32Type, asInt, -12, "-12"}, {int64Type, asLong, -12, "-12"},
	{uint32Type, asInt, uint32(1<<32 - 12), "4294967284"}, {uint32Type, asLong, 7, "7"}, {uint64Type, asLong, -1, "18446744073709551615"},
	{floatType, asFloat, float32(21.7), "21.7"}, {textType, asString, "a\"\n", `"a\"\n"`}, {bytesType, asBytes, "\x01\x02", `"AQI="`},
	{dateTimeType, asLong, int64(1750000000250), `"2025-06-15T15:06:40.25Z"`}, {int32Type, metricIsNull, 1, "null"},
	{23, asBytes, "\xf4\xff\x01\x00", "[-12,1]"}, {23, asBytes, "\x01", `"AQ=="`}, {30, asBytes, "\x00\x00\xc0\x3f", "[1.5]"},
	{32, asBytes, "\x03\x00\x00\x00\xa0", "[true,false,true]"}, {33, asBytes, "ab\x00c\x00", `["ab","c"]`},
	{datasetType, asDataset, proto(datasetColumns, "c", datasetTypes, int8Type, datasetRows, proto(rowElements, proto(1, 255))), `[{"c":-1}]`},
	{templateType, asTemplate, withMetric(metricName, "m", metricDatatype, int8Type, asInt, 255) + proto(templateParameters, proto(1, "p", 8, "x")), `{"m":-1,"p":"x"}`},
}

func TestTypesComeFromTheBirth(t *testing.T) {
	for _, c := range values {
		g := newGateway(t)
		g.reads("NBIRTH/n", declared("x", 0, c.datatype), `{"msg":"NBIRTH","x":null}`)
		g.reads("NDATA/n", withMetric(metricAlias, 0, c.field, c.value), `{"x":`+c.want+"}")
		g.reads("NDATA/n", withMetric(metricName, "x", c.field, c.value), `{"x":`+c.want+"}")
	}
}

func TestABirthHoldsUntilItIsReplaced(t *testing.T) {
	g := newGateway(t)
	session := func(n int) string { return withMetric(metricName, "bdSeq", metricDatatype, int64Type, asLong, n) }
	data := withMetric(metricAlias, 1, asInt, uint32(1<<32-12))
	const unresolved = `{"alias_1":"0xfffffff4"}`
	start := func() {
		g.reads("NBIRTH/n", session(2), `{"msg":"NBIRTH","bdSeq":2}`)
		g.reads("DDATA/n/a", data, unresolved)
		g.reads("DBIRTH/n/a", declared("temp", 1, int32Type), `{"msg":"DBIRTH","temp":null}`)
		g.reads("DDATA/n/a", data, `{"temp":-12}`)
	}
	start()
	g.reads("DDATA/n/b", data, unresolved)
	g.reads("DDATA/n/a", withMetric(metricAlias, 1, asString, "of a birth that was missed"), `{"alias_1":"of a birth that was missed"}`)
	g.reads("DCMD/n/a", data, `{"msg":"DCMD","command":{"temp":-12}}`)
	g.reads("NDEATH/n", proto(payloadTimestamp, 5)+session(1), `{"msg":"NDEATH","bdSeq":1}`)
	g.reads("DDATA/n/a", data, `{"temp":-12}`)
	start()
	g.reads("NDEATH/n", session(2), `{"msg":"NDEATH","bdSeq":2}`)
	if g.reads("DDATA/n/a", data, unresolved); len(g.positions) != 0 {
		t.Errorf("a dead node left %q", g.positions)
	}
}

func TestEachTimeIsARecord(t *testing.T) {
	at := func(name string, time int) string {
		return withMetric(metricName, name, metricTimestamp, time, asInt, 1)
	}
	g, payload := newGateway(t), proto(payloadTimestamp, 9)+at("a", 1)+at("device", 1)+at("a", 1)+at("a", 2)+at("b", 0)
	g.reads("NDATA/n", payload, `{"ts":1,"a":1,"device_metric":1}`+"\n"+`{"ts":1,"a":1}`+"\n"+`{"ts":2,"a":1}`+"\n"+`{"ts":9,"b":1}`)
	g.reads("NBIRTH/n", proto(payloadTimestamp, 9)+at("a", 1)+at("b", 2), `{"ts":9,"msg":"NBIRTH","a":1,"b":1}`)
}

func compressed(payload string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(payload))
	_ = w.Close()
	return proto(payloadUUID, "SPBV1.0_COMPRESSED", payloadBody, packed.String())
}

func TestLargeBirths(t *testing.T) {
	const metrics = 15_000
	var birth strings.Builder
	for i := range metrics {
		birth.WriteString(declared(fmt.Sprint("Line 1/Tag ", i), i, int8Type))
	}
	g := newGateway(t)
	if d, err := g.take("NBIRTH/n", compressed(birth.String())); err != nil || d.NoRoom || bytes.Count(d.Lines, []byte("\n")) < metrics/maxRecordKeys-1 {
		t.Errorf("got %v, no room %v", err, d.NoRoom)
	}
	g.reads("NDATA/n", withMetric(metricAlias, metrics-1, asInt, 255), `{"Line 1/Tag 14999":-1}`)
	if d, err := g.take("NBIRTH/other", birth.String()); err != nil || !d.NoRoom || bytes.Count(d.Lines, []byte("Tag")) != metrics {
		t.Errorf("past the limit, got %v, no room %v", err, d.NoRoom)
	}
}

func TestLimits(t *testing.T) {
	g, nested := newGateway(t), ""
	for range 1000 {
		nested = withMetric(metricName, "a", asTemplate, nested)
	}
	for _, topic := range []string{"NBIRTH/n", "NDATA/n"} {
		if _, err := g.take(topic, nested); !errors.Is(err, errTooDeep) {
			t.Errorf("%s, nested: got %v", topic, err)
		}
	}
	_, _ = g.take("NBIRTH/n", declared(strings.Repeat("x", 100_000), 1, int8Type))
	if _, err := g.take("NDATA/n", strings.Repeat(withMetric(metricAlias, 1), 100_000)); !errors.Is(err, transcode.ErrMessageTooLong) {
		t.Errorf("a long name many times: got %v", err)
	}
	if _, err := g.take("NDATA/n", compressed(strings.Repeat("x", 2<<20))); err == nil || !strings.Contains(err.Error(), "unpacked") {
		t.Errorf("compressed: got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range values {
		properties := proto(propertyKeys, "k", propertyValues, proto(propertyType, 3, propertyFirstValue, 1))
		birth := withMetric(metricName, "x", metricAlias, 1, metricDatatype, c.datatype, metricProperties, properties, c.field, c.value)
		for mutant := range fuzzing.Mutants([]byte(birth), 10) {
			f.Add(string(mutant), withMetric(metricAlias, 1, c.field, c.value))
			f.Add(birth, string(mutant))
		}
	}
	f.Fuzz(func(t *testing.T, birth, data string) {
		g := newGateway(t)
		for _, message := range [][2]string{{"NBIRTH/n", birth}, {"NDATA/n", data}, {"NCMD/n", data}, {"NDEATH/n", data}} {
			d, _ := g.take(message[0], message[1])
			for line := range bytes.Lines(d.Lines) {
				if !json.Valid(line) {
					t.Errorf("%s gave %q", message[0], line)
				}
			}
		}
	})
}

func TestLongNamesCountTowardsTheLimit(t *testing.T) {
	births, stored := LoadBirths("p/", nil), 0
	for i := range 2000 {
		d, err := births.Decode(Topic{Group: strings.Repeat("g", 900), Type: "NBIRTH", Node: fmt.Sprint(i)}, "d", []byte(declared("m", 1, int8Type)))
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range d.Positions {
			stored += len(p.Name) + len(p.Value)
		}
	}
	if stored == 0 || stored > maxBirthBytes {
		t.Errorf("the births take %d bytes", stored)
	}
}
