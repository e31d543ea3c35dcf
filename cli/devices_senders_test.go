package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

// serveMQTT serves until it has subscribed.
func (s *site) serveMQTT(broker *testkit.Mosquitto, topic string) (p *process, address string) {
	p, address = s.serve("--mqtt", "tcp://127.0.0.1:"+broker.Port, "--mqtt-topic", topic)
	p.says("source running")
	return p, address
}

func (s *site) awaitRecords(n int) {
	s.Helper()
	s.eventually(fmt.Sprint(n, " records"), func() bool { return strings.Count(s.all(), "\n") >= n })
}

func TestSparkplugFromTahusEncoder(t *testing.T) {
	node, folder := findShipper(t, "node"), t.TempDir()
	node("sparkplug.js", folder).start().exits(0)
	s, broker := newSite(t), testkit.StartMosquitto(t)
	publish := func(messageType, id string) {
		payload, err := os.ReadFile(filepath.Join(folder, messageType))
		s.must(err)
		broker.Publish("spBv1.0/plant/"+messageType+"/"+id, string(payload), "-q", "0")
	}
	p, _ := s.serveMQTT(broker, "spBv1.0/#")
	publish("NBIRTH", "edge-1")
	publish("DBIRTH", "edge-1/pump-7")
	s.awaitRecords(2)
	p.signal(syscall.SIGKILL)
	_ = p.Wait()

	s.serveMQTT(broker, "spBv1.0/#")
	publish("DDATA", "edge-1/pump-7")
	s.awaitRecords(3)
	const origin = `"id":"plant/edge-1/pump-7","group":"plant","node":"edge-1"`
	const unchanged = `"Tank/Level":21.7,"Total":-5000000000,"Running":true,"Recipe":[{"step":"fill","offset":-3}]`
	s.sameLines(s.all("--device", "pump-7"),
		`{"ts":1750000001250,"device":"pump-7","msg":"DBIRTH","sparkplug":{"type":"DBIRTH",`+origin+`,"seq":1},"Temp":20,"Temp_properties":{"engUnit":"C"},`+unchanged+`,"Motor":{"rpm":0}}`+"\n"+
			`{"ts":1750000002250,"device":"pump-7","sparkplug":{"type":"DDATA",`+origin+`,"seq":2},"Temp":-12,`+unchanged+`,"Motor":{"rpm":-900}}`+"\n")
	s.sameLines(s.run("sql", "-o", "csv", `SELECT ts, device FROM logs WHERE "Temp" < 0`), "ts,device\n2025-06-15T15:06:42.25Z,pump-7\n")
}

// nodeRedFlows sends a number and an object to a broker's port, and an object to a URL.
const nodeRedFlows = `[
{"id":"flow","type":"tab"},
{"id":"broker","type":"mqtt-broker","broker":"127.0.0.1","port":%q,"protocolVersion":"4","autoConnect":true,"cleansession":true},
{"id":"out","z":"flow","type":"mqtt out","broker":"broker","qos":"1","wires":[]},
{"id":"state","z":"flow","type":"status","scope":["out"],"wires":[["readings"]]},
{"id":"readings","z":"flow","type":"function","outputs":2,"wires":[["out"],["post"]],
 "func":"if (msg.status.fill !== 'green') return null; return [[{topic:'home/cellar/temp',payload:21.5},{topic:'home/attic/state',payload:{temp:30}}],{payload:{device:'porch',temp:-4}}]"},
{"id":"post","z":"flow","type":"http request","method":"POST","url":%q,"wires":[[]]}
]`

func TestNodeRed(t *testing.T) {
	node := findShipper(t, "node")
	s, broker := newSite(t), testkit.StartMosquitto(t)
	_, address := s.serveMQTT(broker, "home/{device}/+")
	flows := s.save("flows.json", fmt.Sprintf(nodeRedFlows, broker.Port, address+"/api/v1/ingest"))
	settings := s.save("settings.js", "module.exports = {httpAdminRoot: false, httpNodeRoot: false, credentialSecret: false, telemetry: {enabled: false}}")
	p := node("node_modules/node-red/red.js", "--userDir", t.TempDir(), "--settings", settings, flows)
	p.Env = append(p.Env, "no_proxy=127.0.0.1")
	p.start().prints("Started flows")
	s.awaitRecords(3)
	s.sameLines(s.run("sql", "-o", "csv", "SELECT device, temp * 2 AS twice FROM logs ORDER BY 1"), "device,twice\nattic,60\ncellar,43\nporch,-8\n")
	s.sameLines(s.run("sql", "-o", "csv", "SELECT device FROM logs WHERE msg > 21"), "device\ncellar\n")
}
