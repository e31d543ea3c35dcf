package parse

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// layouts of one event: its time, device, level, module, message, and three readings.
var benchLayouts = []struct{ name, start, stamp, record string }{
	{"json", "", time.RFC3339Nano, `{"ts":"%s","device":"%s","level":"%s","module":"%s","msg":"%s","rssi":%d,"temp":%.2f,"heap":%d}` + "\n"},
	{"json-array", "[", time.RFC3339Nano, `{"ts":"%s","device":"%s","level":"%s","module":"%s","msg":"%s","rssi":%d,"temp":%.2f,"heap":%d},`},
	{"json-pretty", "", time.RFC3339Nano, "{\n  \"ts\": \"%s\",\n  \"device\": \"%s\",\n  \"level\": \"%s\",\n  \"module\": \"%s\",\n  \"msg\": \"%s\",\n" +
		"  \"rssi\": %d,\n  \"temp\": %.2f,\n  \"heap\": %d\n}\n"},
	{"logfmt", "", time.RFC3339Nano, `ts=%s device=%s level=%s module=%s msg="%s" rssi=%d temp=%.2f heap=%d` + "\n"},
	{"csv", "ts,device,level,module,msg,rssi,temp,heap\n", time.RFC3339Nano, `%s,%s,%s,%s,"%s",%d,%.2f,%d` + "\n"},
	{"syslog-5424", "", time.RFC3339Nano, `<30>1 %s %s %[4]s - - [m rssi="%[6]d" temp="%.2[7]f" heap="%d"] %[5]s` + "\n"},
	{"syslog-3164", "", time.Stamp, "<30>%s %s %[4]s[71]: %s, rssi %d, temp %.2f, heap %d\n"},
	{"openwrt", "", time.ANSIC, "%s daemon.info %[4]s[71]: %s, rssi %d, temp %.2f, heap %d\n"},
	{"log4j", "", "2006-01-02 15:04:05,000", "%s [%s] %s com.example.%s - %s, rssi %d, temp %.2f, heap %d\n"},
	{"python", "", "2006-01-02 15:04:05,000", "%s - %[4]s - %[3]s - %[5]s, rssi %d, temp %.2f, heap %d\n"},
	{"esp-idf", "", "", "\x1b[0;32m%.1[3]s (%[8]d) %[4]s: %s, rssi %d, temp %.2f, heap %d\x1b[0m\n"},
	{"zephyr", "", "15:04:05.000", "[%s,000] <inf> %[4]s: %s, rssi %d, temp %.2f, heap %d\n"},
	{"dmesg", "", "5.000000", "[   %s] %[4]s: %s, rssi %d, temp %.2f, heap %d\n"},
	{"logcat", "", "01-02 15:04:05.000", "%s   712   730 %.1[3]s %s: %s, rssi %d, temp %.2f, heap %d\n"},
	{"klog", "", "0102 15:04:05.000000", "%.1[3]s%[1]s     712 %[4]s.go:71] %s, rssi %d, temp %.2f, heap %d\n"},
	{"plain", "", "", "%[5]s, rssi %d, temp %.2f, heap %d\n"},
}

const benchRecords = 1000

func benchInput(start, stamp, layout string) []byte {
	rng, text := rand.New(rand.NewPCG(1, 0)), []byte(start)
	messages := []string{"beacon lost after %d ms", "connected to broker in %d ms", "valve moved to position %d", "sample queue has %d entries waiting"}
	for i := range benchRecords {
		text = fmt.Appendf(text, layout, now.Add(time.Duration(i)*37*time.Millisecond).Format(stamp), fmt.Sprint("pump-", rng.IntN(100)),
			[]string{"INFO", "WARN", "DEBUG"}[rng.IntN(3)], []string{"wifi", "mqtt", "motor"}[rng.IntN(3)],
			fmt.Sprintf(messages[rng.IntN(len(messages))], rng.IntN(900)), -rng.IntN(90), 20+rng.Float64(), 100000+rng.IntN(9000))
	}
	return text
}

func BenchmarkFormats(b *testing.B) {
	run := func(name string, text []byte, options Options) {
		b.Run(name, func(b *testing.B) {
			var p Parser
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				p.Parse(text, 1, options, now)
			}
		})
	}
	for _, l := range benchLayouts {
		run(l.name, benchInput(l.start, l.stamp, l.record), Options{})
	}
	run("pattern", benchInput("", time.RFC3339Nano, "%s %s |%s| %s: %s, rssi %d, temp %.2f, heap %d\n"),
		Options{Pattern: `^(?P<time>\S+) (?P<device>\S+) \|(?P<level>\w+)\| (?P<module>\w+): (?P<msg>.*)`})
}

func TestNoAllocationForARecord(t *testing.T) {
	for _, l := range benchLayouts {
		var p Parser
		var batch *Batch
		text := benchInput(l.start, l.stamp, l.record)
		var options Options
		Cut(text, &options, Ended)
		if allocations := testing.AllocsPerRun(3, func() { batch = p.Parse(text, 1, options, now) }); allocations > benchRecords/20 {
			t.Errorf("%s: %v allocations", l.name, allocations)
		}
		first, _, _ := strings.Cut(describeBatch(t, batch), "\n")
		if len(batch.Blocks[0].Times) != benchRecords || batch.Unparsed > 0 || bytes.Contains(text, []byte("%!")) || strings.HasPrefix(first, "arrival|||||") != (l.name == "plain") {
			t.Errorf("%s is read as %s", l.name, first)
		}
	}
}
