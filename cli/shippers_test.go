package cli_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/internal/testkit"
)

// findShipper finds one of the machine's programs, or one in EDGELOG_TEST_SHIPPERS.
func findShipper(t *testing.T, program string) func(args ...string) *process {
	folder := os.Getenv("EDGELOG_TEST_SHIPPERS")
	path, err := exec.LookPath(program)
	if program == "otel" {
		path, err = exec.LookPath(filepath.Join(folder, program))
	}
	if err != nil || folder == "" && program != "rsyslogd" {
		testkit.Need(t, program+" and EDGELOG_TEST_SHIPPERS, as in .ci/run", exec.ErrNotFound)
	}
	return func(args ...string) *process {
		p := (&site{T: t, program: path}).command(args...)
		p.Dir = folder
		return p
	}
}

// shipperSite serves with a token, for a shipper.
func shipperSite(t *testing.T, program string) (s *site, address string, shipper func(args ...string) *process) {
	shipper, s = findShipper(t, program), newSite(t)
	s.env = []string{"EDGELOG_TOKEN=secret"}
	_, address = s.serve()
	return s, address, shipper
}

func (s *site) holdsTheReading(more, want string) {
	s.Helper()
	s.sameLines(s.run("sql", "-o", "csv", "SELECT ts, device, level, module, trim(msg) AS msg, "+more+" AS more FROM logs"),
		"ts,device,level,module,msg,more\n2025-06-15T15:06:40.25Z,pump-7,warn,modbus,bus is slow,"+want+"\n")
}

func TestOpenTelemetrysExporter(t *testing.T) {
	for _, compression := range []string{"none", "gzip"} {
		s, address, shipper := shipperSite(t, "otel")
		p := shipper()
		p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+address, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20secret",
			"OTEL_EXPORTER_OTLP_COMPRESSION="+compression, "OTEL_SERVICE_NAME=modbus", "OTEL_RESOURCE_ATTRIBUTES=host.name=pump-7")
		if said := p.start().exits(0) + p.err.String(); !strings.Contains(said, "1 of 2 records were refused") {
			t.Errorf("the exporter did not hear of the long record: %s", said)
		}
		s.holdsTheReading("temp * 2", "47")
	}
}

func TestNodesShippers(t *testing.T) {
	for kind, label := range map[string][2]string{"loki-json": {"job", "modbus"}, "loki-protobuf": {"job", "modbus"}, "elasticsearch": {"_index", "plant"},
		"influx": {"_bucket", "plant"}} {
		t.Run(kind, func(t *testing.T) {
			s, address, shipper := shipperSite(t, "node")
			shipper("send.js", kind, address, "secret").start().exits(0)
			s.holdsTheReading(label[0], label[1])
		})
	}
}

func TestRsyslogsElasticsearchOutput(t *testing.T) {
	s, address, shipper := shipperSite(t, "rsyslogd")
	server, err := url.Parse(address)
	s.must(err)
	input := s.save("in.log", "<12>1 2025-06-15T15:06:40.25Z pump-7 modbus - - - bus is slow\n")
	config := s.save("rsyslog.conf", fmt.Sprintf(`
global(workDirectory=%q)
module(load="imfile")
module(load="omelasticsearch")
template(name="edgelog" type="list" option.jsonf="on") {
  property(outname="ts" name="timereported" dateFormat="rfc3339" format="jsonf")
  property(outname="host" name="hostname" format="jsonf")
  property(outname="level" name="syslogseverity-text" format="jsonf")
  property(outname="module" name="programname" format="jsonf")
  property(outname="msg" name="msg" format="jsonf")
}
input(type="imfile" file=%q tag="modbus" needParse="on" ruleset="out")
ruleset(name="out") {
  action(type="omelasticsearch" server="127.0.0.1" serverport=%q bulkmode="on" template="edgelog" uid="any" pwd="secret" action.resumeRetryCount="-1")
}`, filepath.Dir(input), input, server.Port()))
	p := shipper("-n", "-f", config, "-i", input+".pid").start()
	s.eventually("the record", func() bool {
		if said := p.err.String(); strings.Contains(said, "could not load module") {
			testkit.Need(t, "rsyslog's modules", errors.New(said))
		}
		return s.all() != ""
	})
	p.stop()
	s.holdsTheReading("_index", "system")
	if said := p.err.String(); strings.Contains(said, "omelasticsearch") {
		t.Errorf("rsyslog complained: %s", said)
	}
}
