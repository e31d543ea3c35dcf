package source_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	v3 "github.com/eclipse/paho.mqtt.golang/packets"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

// BenchmarkSources feeds the real binary, with its default settings. An operation is one message:
//
//	go test ./internal/source -run '^$' -bench Sources -benchtime 500000x
func BenchmarkSources(b *testing.B) {
	program := testkit.Edgelog(b)
	for _, version := range []string{"5", "3.1.1"} {
		b.Run("MQTT-"+version, func(b *testing.B) {
			broker, records := testkit.StartMosquitto(b), jsonRecords(b.N)
			t := startTrial(b, program, mqttSettings, broker.Port, version, "'site/{device}/log'")
			publisher := t.dial("tcp", "127.0.0.1:"+broker.Port)
			go func() { _, _ = io.Copy(io.Discard, publisher) }()
			out := bufio.NewWriter(publisher)
			t.must((&v3.ConnectPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true}).Write(out))
			// Mosquitto drops what is 1,000 past its window, and a message that is stored may not be acknowledged yet.
			t.measure(map[string]int{"5": 4500, "3.1.1": 400}[version], func(from, to int) {
				for i := from; i < to; i++ {
					t.must((&v3.PublishPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Publish, Qos: 1}, MessageID: uint16(i%60_000 + 1),
						TopicName: fmt.Sprintf("site/d-%d/log", i%1000), Payload: []byte(records[i])}).Write(out))
				}
				t.must(out.Flush())
			})
		})
	}
	b.Run("syslog-TCP", func(b *testing.B) {
		stream := []byte(lines(syslogRecords(b.N)))
		t := startTrial(b, program, syslogSettings)
		conn := t.dial("tcp", t.address())
		t.measure(b.N, func(int, int) { _, err := conn.Write(stream); t.must(err) })
	})
	b.Run("syslog-UDP", func(b *testing.B) {
		records, t := syslogRecords(b.N), startTrial(b, program, syslogSettings)
		conn := t.dial("udp", t.address())
		for sent := 0; sent < b.N; time.Sleep(time.Millisecond) { // UDP has no back-pressure, so this is a steady load
			for end := min(b.N, int(b.Elapsed().Seconds()*50_000)+1, sent+100); sent < end; sent++ {
				_, err := io.WriteString(conn, records[sent])
				t.must(err)
			}
		}
		b.StopTimer()
		time.Sleep(time.Second)
		b.ReportMetric(float64(int64(b.N)-t.status().Records), "lost")
		t.report()
	})
	b.Run("Kafka", func(b *testing.B) {
		c := newCluster(b)
		c.produce(jsonRecords(b.N))
		startTrial(b, program, kafkaSettings, c.address).measure(b.N, func(int, int) {})
	})
	b.Run("file", func(b *testing.B) {
		folder := b.TempDir()
		err := os.WriteFile(folder+"/ready", []byte(lines(jsonRecords(b.N))), 0o600)
		t := startTrial(b, program, fileSettings, folder+"/*.log")
		t.must(err)
		t.measure(b.N, func(int, int) { t.must(os.Rename(folder+"/ready", folder+"/app.log")) })
	})
}

func jsonRecords(n int) (records []string) {
	w := workload.Gateway()
	w.Records = n
	for batch := range w.Batches() {
		for line := range bytes.Lines(batch.Lines) {
			records = append(records, string(bytes.TrimSpace(line)))
		}
	}
	return records
}

// syslogRecords are the same devices' messages, as RFC 3164.
func syslogRecords(n int) []string {
	records := jsonRecords(n)
	for i, text := range records {
		var r struct{ Device, Module, Msg string }
		_ = json.Unmarshal([]byte(text), &r)
		stamp := time.Now().Add(time.Duration(i-n) * 10 * time.Millisecond)
		records[i] = fmt.Sprintf("<%d>%s %s %s[%d]: %s", 27+i%50/10, stamp.Format(time.Stamp), r.Device, r.Module, 100+len(r.Module), r.Msg)
	}
	return records
}

type trial struct {
	*testing.B
	server *drive.Server
}

func startTrial(b *testing.B, program, format string, args ...any) trial {
	t, folder := trial{B: b}, b.TempDir()
	t.must(os.WriteFile(folder+"/edgelog.toml", fmt.Appendf([]byte("data = 'data'\n"), format, args...), 0o600))
	address, err := drive.FreeAddress(0)
	t.must(err)
	b.ResetTimer() // a Kafka source starts on its backlog at once
	t.server, err = drive.Serve(b.Context(), exec.Command(program, "serve", "--config", folder+"/edgelog.toml", "--listen", address), address)
	t.must(err)
	b.Cleanup(func() { t.must(t.server.Stop()) })
	testkit.Eventually(b, "the source", func() bool { return t.status().State == api.SourceRunning })
	return t
}

func (t trial) must(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func (t trial) status() api.Source {
	var status api.Status
	reply, err := t.server.Get(t.Context(), "/api/v1/status")
	t.must(err)
	t.must(json.Unmarshal(reply, &status))
	return status.Sources[0]
}

// stored asks the metrics, since status counts the devices as well.
func (t trial) stored() (records int) {
	page, err := t.server.Get(t.Context(), "/metrics")
	t.must(err)
	_, rest, _ := bytes.Cut(page, []byte("\nedgelog_records "))
	_, err = fmt.Sscan(string(rest), &records)
	t.must(err)
	return records
}

func (t trial) address() string { return addressOf(t.status()) }

func (t trial) dial(network, address string) net.Conn {
	conn, err := net.Dial(network, address)
	t.must(err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// measure sends all the messages, at most ahead of them before they are stored, and waits for the last.
func (t trial) measure(ahead int, send func(from, to int)) {
	for sent, stored := 0, 0; stored < t.N; {
		if to := min(t.N, stored+ahead); to > sent {
			send(sent, to)
			sent = to
		}
		before := stored
		testkit.Eventually(t, "more records", func() bool {
			time.Sleep(10 * time.Millisecond) // asking has a cost too
			stored = t.stored()
			return stored > before
		})
	}
	t.StopTimer()
	t.report()
}

func (t trial) report() {
	usage, n := t.server.Usage(), float64(t.N)
	t.ReportMetric(n/t.Elapsed().Seconds(), "messages/s")
	t.ReportMetric(float64(usage.CPU.Microseconds())/n, "CPU-µs/op")
	t.ReportMetric(float64(usage.PeakResident)/(1<<20), "peak-MiB")
	t.ReportMetric(float64(usage.Written)/n, "flash-B/op")
}
