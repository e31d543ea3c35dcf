package source_test

import (
	"fmt"
	"strings"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func TestMQTTNamesABareNumber(t *testing.T) {
	t.Parallel()
	g, broker := newGateway(t), testkit.StartMosquitto(t)
	g.run(mqttSettings, broker.Port, "5", "'home/{device}/+', 'esp/{device}/{field}/state', 'temp/{device}'")
	cases := []struct{ topic, payload, fields string }{
		{"home/a/temp", "21.50", `,"temp":21.50`},
		{"home/a/level", "-3e2\n", `,"level":-3e2`},
		{"home/a/topic", "+7", `,"topic_value":7`},
		{"home/a/pulses", "1750000000", `,"pulses":1750000000`},
		{"esp/a/rh/state", "nan", `,"field":"rh","rh":null`},
		{"temp/a", "0", `,"value":0`},
		{"home/a/version", "1.2.3", ""},
		{"home/a/badge", "007", ""},
		{"home/a/packed", "\xd7\x6d\xf8", `,"encoding":"base64"`}, // 1234
	}
	for _, c := range cases {
		broker.Publish(c.topic, c.payload)
	}
	for i, r := range g.records(len(cases)) {
		equal(t, "fields", r.Fields, fmt.Sprintf(`{"topic":%q%s}`, cases[i].topic, cases[i].fields))
		if cases[i].topic != "home/a/packed" {
			equal(t, "message", r.Msg, strings.TrimSpace(cases[i].payload))
		}
	}
}

func TestMQTTReadsCBORAndMessagePack(t *testing.T) {
	t.Parallel()
	g, broker := newGateway(t), testkit.StartMosquitto(t)
	const named, numbered = "\xa2\x61z\x2b\x66device\x61d", "\xa1\x01\x02"
	g.run(mqttSettings, broker.Port, "5", "'a'")
	broker.Publish("a", named)
	broker.Publish("a", "\x92\x81\xa1b\x01\x81\xa1c\xc3")
	broker.Publish("a", numbered)
	want := []string{`{"z":-12,"device":"d"}`, `{"b":1}`, `{"c":true}`, "oQEC"}
	g.holds(want...)
	first := g.records(1)[0]
	equal(t, "record", first.Device+first.Fields, `d{"z":-12,"topic":"a","encoding":"cbor"}`)

	g.run(mqttSettings+"binary = 'cbor'", broker.Port, "5", "'a'")
	broker.Publish("a", numbered)
	broker.Publish("a", "\xa1\x01")
	want = append(want, `{"1":2}`, "oQE=")
	g.holds(want...)
	equal(t, "warned", strings.Contains(g.status().Warning, "middle of a value"), true)

	g.run(mqttSettings+"binary = 'base64'", broker.Port, "5", "'a'")
	broker.Publish("a", named)
	g.holds(append(want, "omF6K2ZkZXZpY2VhZA==")...)
}

// edgelog subscribes to the commands too, so it stores any that it sends.
func TestSparkplugAsksForARebirthOnlyIfTold(t *testing.T) {
	testkit.Slow(t)
	const (
		birth = "\x12\x07\x0a\x01t\x10\x01\x20\x01" // t has the alias 1, and is an Int8
		data  = "\x12\x05\x10\x01\x50\xf4\x01"      // alias 1 is 244
	)
	eachVersion(t, func(g *gateway, version string) {
		broker, stored := testkit.StartMosquitto(g), 0
		// The last record comes after any command that the messages before it have caused.
		commandsAfter := func(topic, payload string) (count int) {
			broker.Publish(topic, payload)
			stored++
			g.records(stored)
			broker.Publish("spBv1.0/STATE/host", `{"online":true}`)
			stored++
			for _, r := range g.records(stored) {
				count += strings.Count(r.Raw, `"command":{"Node Control/Rebirth":true}`)
			}
			return count
		}
		g.run(mqttSettings, broker.Port, version, "'spBv1.0/#'")
		equal(g, "commands by default", commandsAfter("spBv1.0/g/NDATA/n", data), 0)
		g.untilProblem("alias_N")

		g.run(mqttSettings+"sparkplug_rebirth = true", broker.Port, version, "'spBv1.0/#'")
		stored++
		equal(g, "commands", commandsAfter("spBv1.0/g/NDATA/n", data), 1)
		equal(g, "commands within a minute", commandsAfter("spBv1.0/g/NDATA/n", data), 1)
		commandsAfter("spBv1.0/g/NBIRTH/n", birth)
		g.until("no problems", func(s api.Source) bool { return s.Problems == nil })

		g.stop()
		g.run(mqttSettings, broker.Port, version, "'spBv1.0/#'")
		broker.Publish("spBv1.0/g/NDATA/n", data)
		if last := g.records(stored + 1)[stored]; last.Device != "n" || !strings.HasSuffix(last.Raw, `"t":-12}`) {
			g.Errorf("after a restart, got %+v", last)
		}
		broker.Publish("spBv1.0/g/NBIRTH/n", strings.Repeat(birth, 1<<18))
		broker.Publish("spBv1.0/g/NDATA/n", data)
		if last := g.records(stored + 2)[stored+1]; !strings.HasSuffix(last.Raw, `"alias_1":244}`) {
			g.Errorf("after a birth that was too long, got %+v", last)
		}
	})
}

func TestRulesHideABareNumberInBothPlaces(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fields parse.Fields
		want   string
	}{
		"field redacted":   {parse.Fields{Redact: []parse.Redaction{{Field: "pin"}}}, `[redacted]{"topic":"pin","pin":"[redacted]"}`},
		"field dropped":    {parse.Fields{Drop: []string{"pin"}}, `{"topic":"pin"}`},
		"message redacted": {parse.Fields{Redact: []parse.Redaction{{Field: "msg"}}}, `[redacted]{"topic":"pin"}`},
		"field not kept":   {parse.Fields{Keep: []string{"topic"}}, `9876{"topic":"pin"}`},
		"another redacted": {parse.Fields{Redact: []parse.Redaction{{Field: "other"}}}, `9876{"topic":"pin","pin":9876}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGatewayWith(t, store.Options{Streams: map[string]store.Stream{"logs": {Fields: c.fields}}})
			broker := testkit.StartMosquitto(t)
			g.run(mqttSettings, broker.Port, "5", "'pin'")
			broker.Publish("pin", "9876")
			got := g.records(1)[0]
			equal(t, "record", got.Msg+got.Fields, c.want)
		})
	}
}
