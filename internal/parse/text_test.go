package parse

import (
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/store/record"
)

// textRecords are each one record, with what describe says of it.
var textRecords = [][2]string{
	{"plain words", "arrival|||||plain words||"},
	{"Error opening file", "arrival|||||Error opening file||"},
	{"2026-12-29T10:00:00Z connection failed: timeout", "2026-12-29T10:00:00Z|||||connection failed: timeout||"},
	{"2026-12-29 10:00:00 error opening file", "2026-12-29T09:00:00Z|||||error opening file||"},
	{"2026-12-29 10:00:00.5 +0200 [warn] [wifi] weak", "2026-12-29T08:00:00.5Z|||warn|wifi|weak||"},
	{"2026/12/29 10:00:00 [error] 12#12: gone", "2026-12-29T09:00:00Z|||error||12#12: gone||"},
	{"29.12.2026 10:00:00 ERROR Motor: blockiert", "2026-12-29T09:00:00Z|||ERROR||Motor: blockiert||"},
	{"12/29/2026 1:05:00 PM INFO up", "2026-12-29T12:05:00Z|||INFO||up||"},
	{"2026-12-29T10:00:00.000Z\tinfo\tstarted", "2026-12-29T10:00:00Z|||info||started||"},
	{"[2026-12-29 10:00:00.123] [net] [info] up", "2026-12-29T09:00:00.123Z|||info|net|up||"},
	{"[2026-12-29T10:00:00Z WARN  app::net] slow", "2026-12-29T10:00:00Z|||WARN|app::net|slow||"},
	{"2026-12-29t10:00:00z INFO up", "2026-12-29T10:00:00Z|||INFO||up||"},
	{"Tue, 29 Dec 2026 10:00:00 GMT INFO up", "2026-12-29T10:00:00Z|||INFO||up||"},
	{"Dec 29 2026 10:00:00 +0200 INFO up", "2026-12-29T08:00:00Z|||INFO||up||"},
	{"December 29, 2026 1:00:00PM INFO up", "2026-12-29T12:00:00Z|||INFO||up||"},
	{"1970-01-01 00:00:05 INFO boot", `arrival|||INFO||boot||{"time":"1970-01-01 00:00:05"}`},
	{`10.0.0.1 - - [29/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 200`, `2026-12-29T10:00:00Z|||||"GET / HTTP/1.1" 200||{"client":"10.0.0.1"}`},

	// log4j and Python.
	{"2026-12-29 10:00:00,143 [main] WARN  a.b.Pump - slow", `2026-12-29T09:00:00.143Z|||WARN|a.b.Pump|slow||{"thread":"main"}`},
	{"2026-12-29 10:00:00.143  INFO 77 --- [   main] a.b.Pump   : up", `2026-12-29T09:00:00.143Z|||INFO|a.b.Pump|up||{"pid":77,"thread":"main"}`},
	{"[2026-12-29 10:00:00,143] INFO Rolled (kafka.log.Log)", "2026-12-29T09:00:00.143Z|||INFO|kafka.log.Log|Rolled||"},
	{"[2026-12-29 10:00:00,143] ERROR no (k.l.Log)\njava.io.IOException: x\n\tat a.B(B.java:1)",
		"2026-12-29T09:00:00.143Z|||ERROR|k.l.Log|no (k.l.Log)\njava.io.IOException: x\n\tat a.B(B.java:1)||"},
	{"2026-12-29 10:00:00,143 - pump.io - WARNING - dry", "2026-12-29T09:00:00.143Z|||WARNING|pump.io|dry||"},
	{"ERROR:root:failed\nTraceback (most recent call last):\n  File \"a.py\"\nKeyError: 1",
		"arrival|||ERROR|root|failed\nTraceback (most recent call last):\n  File \"a.py\"\nKeyError: 1||"},

	// Syslog.
	{"<14>pump stalled", `arrival|||info||pump stalled||{"facility":"user"}`},
	{"<14>Mar  3 10:00:00 pump stalled", `2026-03-03T09:00:00Z|||info||pump stalled||{"facility":"user"}`},
	{"<30>Mar  3 10:00:00 ntpd[7]: step", `2026-03-03T09:00:00Z|||info|ntpd|step||{"facility":"daemon","pid":7}`},
	{"<30>Mar  3 10:00:00 ntpd: error: step\x00", `2026-03-03T09:00:00Z|||info|ntpd|error: step||{"facility":"daemon"}`},
	{"<27>Dec 31 23:59:59 gw ntpd: late", `2026-12-31T22:59:59Z|gw||err|ntpd|late||{"facility":"daemon"}`},
	{"Dec 31 10:00:00 gw sshd[7]: in", `2026-12-31T09:00:00Z|gw|||sshd|in||{"pid":7}`},
	{"2026-12-29T10:00:00.123456+01:00 gw kernel: up", "2026-12-29T09:00:00.123456Z|gw|||kernel|up||"},
	{"Thu Nov 12 13:20:06 2020 kern.warn kernel: [ 0.7] x", `2020-11-12T12:20:06Z|||warn|kernel|[ 0.7] x||{"facility":"kern"}`},
	{"Dec 31 10:00:00 box daemon.err app[1]: x", `2026-12-31T09:00:00Z|box||err|app|x||{"facility":"daemon","pid":1}`},
	{`<165>1 2026-12-29T10:00:00Z gw app 12 ID7 [a@1 n="3" s="x\]\"y"][b t=""] ` + "\ufeffhi",
		`2026-12-29T10:00:00Z|gw||notice|app|hi||{"facility":"local4","pid":12,"msgid":"ID7","a@1.n":3,"a@1.s":"x]\"y","b.t":""}`},
	{"<13>1 - - - - - -", `arrival|||notice||||{"facility":"user"}`},
	{"<13>1 - - app - - [broken", `arrival|||notice|app|[broken||{"facility":"user"}`},

	// Consoles.
	{"\x1b[0;33mW (470) spi flash: size\x1b[0m", `arrival|||W|spi flash|size||{"uptime_ms":470}`},
	{"I (26-12-29 10:00:00.100) boot: up", "2026-12-29T09:00:00.1Z|||I|boot|up||"},
	{"[  1234][E][WiFi.cpp:12] begin(): no", `arrival|||E|WiFi.cpp|begin(): no||{"uptime_ms":1234,"line":12}`},
	{"[00:00:00.426,849] \x1b[1;33m<wrn> net: down\x1b[0m", `arrival|||wrn|net|down||{"uptime":"00:00:00.426,849"}`},
	{"[00:00:01.000,000] <dbg> coap: sent\n      22 63 |\"c", "arrival|||dbg|coap|sent\n      22 63 |\"c||" + `{"uptime":"00:00:01.000,000"}`},
	{"[    0.739789] usbcore: registered", `arrival||||usbcore|registered||{"uptime":0.739789}`},
	{"12-29 10:00:00.123  12  34 W Wifi HAL : slow", `2026-12-29T09:00:00.123Z|||W|Wifi HAL|slow||{"pid":12,"tid":34}`},
	{"E/Pump(  12): dry", `arrival|||E|Pump|dry||{"pid":12}`},
	{"E1229 10:00:00.000001      12 kubelet.go:77] lost", `2026-12-29T09:00:00.000001Z|||E|kubelet.go|lost||{"pid":12,"line":77}`},
	{"panic: nil\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:1", "arrival|||fatal||panic: nil\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:1||"},
	{"Core  0 panic'ed (x).\r\n\r\nCore  0 register dump:\r\nMEPC    : 0x42", "arrival|||fatal||Core  0 panic'ed (x).\r\n\r\nCore  0 register dump:\r\nMEPC    : 0x42||"},
	{"ESP_ERROR_CHECK failed: 0x103\nfile: \"a.c\" line 1\nfunc: main", "arrival|||fatal||ESP_ERROR_CHECK failed: 0x103\nfile: \"a.c\" line 1\nfunc: main||"},
	{"***ERROR*** A stack overflow in task a", "arrival|||fatal||***ERROR*** A stack overflow in task a||"},
	{"[    5.123456] <dbg> bt: sent", `arrival|||dbg|bt|sent||{"uptime":5.123456}`},
	{"[2026-12-29 10:00:00.123,456] <wrn> net: down", `2026-12-29T09:00:00.123Z|||wrn|net|down||{"micros":456}`},
	{"[    3.000001][    T1] mmc0: up", `arrival||||mmc0|up||{"uptime":3.000001,"thread":"T1"}`},
	{"kern  :err   : [    2.000001] mmc0: late", `arrival|||err|mmc0|late||{"facility":"kern","uptime":2.000001}`},
	{"12-29 10:00:00.123  12  34 I         : no tag", `2026-12-29T09:00:00.123Z|||I||no tag||{"pid":12,"tid":34}`},

	// Servers.
	{"10:00:01.123 [main] WARN  a.Pump - slow", `arrival|||WARN|a.Pump|slow||{"clock":"10:00:01.123","thread":"main"}`},
	{"2026-12-29 10:00:00 INFO 7 --- [shop] [ main] a.Pump  : up", `2026-12-29T09:00:00Z|||INFO|a.Pump|up||{"pid":7,"application":"shop","thread":"main"}`},
	{"2026-12-29 10:00:00 WARNING (MainThread) [a.loader] old", `2026-12-29T09:00:00Z|||WARNING|a.loader|old||{"thread":"MainThread"}`},
	{"[2026-12-29 10:00:00 +0000] [7] [INFO] Booting", `2026-12-29T10:00:00Z|||INFO||Booting||{"pid":7}`},
	{"[2026-12-29 10:00:00,001: ERROR/Main] lost", `2026-12-29T09:00:00.001Z|||ERROR||lost||{"thread":"Main"}`},
	{"[Tue Dec 29 10:00:00 2026] [core:error] no", "2026-12-29T09:00:00Z|||error|core|no||"},
	{`2001:db8::1 - - [29/Dec/2026:10:00:00 +0000] "GET /"`, `2026-12-29T10:00:00Z|||||"GET /"||{"client":"2001:db8::1"}`},

	// logfmt.
	{`ts=2026-12-29T10:00:00Z level=warn msg="a \"b\"\n" n=1.50 id=12E45 s="7" ok=true e=`,
		"2026-12-29T10:00:00Z|||warn||a \"b\"\n||" + `{"n":1.50,"id":"12E45","s":"7","ok":true,"e":""}`},
	{"a=1 b=\"\\u00e9\"\n\tat x", `arrival|||||||{"a":1,"b":"\\u00e9","stack":"\tat x"}`},
	{"a=1, b=2", "arrival|||||a=1, b=2||"},
}

func TestTextRecords(t *testing.T) {
	for _, test := range textRecords {
		if got := describe(t, test[0]+"\n", Options{}); got != test[1] {
			t.Errorf("%q\n got %q\nwant %q", test[0], got, test[1])
		}
		if got := rawOf(t, new(Parser).Parse([]byte(test[0]+"\r\n"), 1, Options{}, now)); !slices.Equal(got, test[:1]) {
			t.Errorf("%q comes back as %q", test[0], got)
		}
	}
}

func TestWhatStaysWithARecord(t *testing.T) {
	for _, want := range [][]string{
		{"I (1) a: b", "Hello world!", "I (2) a: c\n  indented"},
		{"2026-12-29 10:00:00 INFO config:\nname = x\n\nport = 1", "2026-12-29 10:00:01 INFO up", `{"a":1}`},
		{"2026-12-29 10:00:00 no level", "so this is its own"},
		{"printed", "Traceback (most recent call last):\n  File\nA: 1\n\nDuring handling of the above exception, more:\n\nTraceback (most recent call last):\n  File\nB: 2", "Done: 3"},
		{"TypeError: a\n    at f", "TypeError: b\n    at g"},
		{"Exception in thread \"main\" a.B\n\tat c\nCaused by: d\n\t... 2 more", "next"},
		{"  all", "  indented"},
	} {
		if got := rawOf(t, new(Parser).Parse([]byte(strings.Join(want, "\n")), 1, Options{}, now)); !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestFormatsByName(t *testing.T) {
	const own = `^(?P<time>\d+) \|(?P<level>\w)\| (?:(?P<device>\w+)@(?P<volts>\S+) )?(?P<msg>.*)`
	for _, test := range []struct {
		text     string
		options  Options
		want     string
		unparsed int
	}{
		{"INFO a\n  b", Options{Format: Lines}, "arrival|||||INFO a||\narrival|||||  b||", 0},
		{"a=1 b=2", Options{Format: Text}, "arrival|||||a=1 b=2||", 0},
		{"pump is dry a=1\nno pairs", Options{Format: Logfmt}, "arrival|||||pump is dry||{\"a\":1}\narrival|||||no pairs||", 1},
		{"<14>a\nb", Options{Format: Syslog}, "arrival|||info||a||{\"facility\":\"user\"}\narrival|||||b||", 1},
		{"1798712430 |W| p7@3.3 low\n\tat x\nother", Options{Pattern: own}, "2026-12-31T10:20:30Z|p7||W||low\n\tat x||{\"volts\":3.3}\n2026-12-31T10:20:30Z|||||other||", 1},
		{"#7 dry", Options{Pattern: `^#(?P<n>\d+)`}, `arrival|||||dry||{"n":7}`, 0},
		{"from 10.0.0.1 port 2", Options{Pattern: `(?P<msg>from (?P<ip>\S+).*)`}, `arrival|||||from 10.0.0.1 port 2||{"ip":"10.0.0.1"}`, 0},
		{"INFO a", Options{Type: "t", Module: "m"}, "arrival||t|INFO|m|a||", 0},
		{"2026-12-29T10:00:00Z a", Options{ArrivalTime: true}, `arrival|||||a||{"time":"2026-12-29T10:00:00Z"}`, 0},
	} {
		batch := new(Parser).Parse([]byte(test.text), 1, test.options, now)
		if got := describeBatch(t, batch); got != test.want || batch.Unparsed != test.unparsed {
			t.Errorf("%q\n got %q, %d unparsed\nwant %q", test.text, got, batch.Unparsed, test.want)
		}
	}
}

func TestMessages(t *testing.T) {
	sent := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	labels := []Label{{Name: "app", Value: "old"}, {Name: "a", Value: "1"}, {Name: "n", Value: `{"t":[2.5]}`, JSON: true}, {Name: "app", Value: "7"}}
	for _, test := range []struct {
		message Message
		want    string
		raw     []string
	}{
		{Message{Body: []byte("<14>a\r\nb\r\nINFO c\r\nd\r\n"), Device: "10.0.0.9"}, "arrival|10.0.0.9||info||a\r\nb\r\nINFO c\r\nd||{\"facility\":\"user\"}", []string{"<14>a\r\nb\r\nINFO c\r\nd"}},
		{Message{Body: []byte("ERROR x"), Type: "t", Module: "m", Level: record.Info, Time: sent}, "2026-06-01T00:00:00Z||t|ERROR|m|x||", []string{"ERROR x"}},
		{Message{Body: []byte("x"), Level: record.Warn, Time: time.Unix(5, 0), Labels: labels}, `arrival|||warn||x||{"a":"1","n":{"t":[2.5]},"app":"7"}`, []string{"x"}},
		{Message{Body: []byte(`{"a":1,"n":2}`), Labels: labels}, `arrival|||||||{"a":1,"n":2,"n_label":"{\"t\":[2.5]}","app":"7"}`, []string{`{"a":1,"n":2}`}},
		{Message{Labels: labels[1:2]}, `arrival|||||||{"a":"1"}`, []string{""}},
		{Message{Body: []byte("[{\"msg\":\"a\"},\n{\"msg\":\"b\"}]")}, "arrival|||||a||\narrival|||||b||", []string{`{"msg":"a"}`, `{"msg":"b"}`}},
		{Message{Body: []byte("{\"msg\":\"a\"}\n{\n\"msg\":\"b\"\n}\n")}, "arrival|||||a||\narrival|||||b||", []string{`{"msg":"a"}`, `{"msg":"b"}`}},
		{Message{Body: []byte("[1]\n[2]")}, "arrival|||||[1]\n[2]||", []string{"[1]\n[2]"}},
	} {
		batch := new(Parser).ParseMessages([]Message{test.message}, Options{}, now)
		if got, raw := describeBatch(t, batch), rawOf(t, batch); got != test.want || !slices.Equal(raw, test.raw) {
			t.Errorf("%q\n got %q, %q\nwant %q", test.message.Body, got, raw, test.want)
		}
	}
}

func TestStampsWithNoYear(t *testing.T) {
	for _, test := range []struct{ stamp, arrival, want string }{
		{"Dec 31 23:59:58", "2027-01-01T00:00:01Z", "2026-12-31T23:59:58Z"},
		{"Jan  1 00:00:05", "2026-12-31T23:59:58Z", "2027-01-01T00:00:05Z"},
		{"Jan  1 00:00:05", "2027-06-01T00:00:00Z", "2027-06-01T00:00:00Z"}, // a clock that was never set
		{"Feb 29 00:00:00", "2027-03-01T00:00:00Z", "2024-02-29T00:00:00Z"},
	} {
		arrival, _ := time.Parse(time.RFC3339, test.arrival)
		batch := new(Parser).ParseMessages([]Message{{Body: []byte("<14>" + test.stamp + " up")}}, Options{Zone: time.UTC}, arrival)
		if got := describeBatch(t, batch); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s at %s: %s", test.stamp, test.arrival, got)
		}
	}
}

func TestOnly(t *testing.T) {
	text := []byte("[{\"n\":0},{\"n\":1}]\nINFO 2\n\tat x\n\n" + strings.Repeat("x", MaxRecordBytes+1) + "\n{\"n\":4}")
	if all := new(Parser).Parse(text, 1, Options{}, now); !slices.Equal(all.Blocks[0].Ordinals, []uint32{0, 1, 2, 4}) {
		t.Errorf("ordinals %v", all.Blocks[0].Ordinals)
	}
	some := new(Parser).Parse(text, 1, Options{Only: []uint32{1, 4}}, now)
	if got := rawOf(t, some); !slices.Equal(got, []string{`{"n":1}`, `{"n":4}`}) || len(some.Refused) > 0 {
		t.Errorf("got %q, refused %v", got, some.Refused)
	}
}

func TestAMessageOfConsoleLines(t *testing.T) {
	for _, test := range []struct {
		Message
		records int
	}{
		{Message{Body: []byte("I (100) a: one\nE (200) b: two\n  more\n")}, 2},
		{Message{Body: []byte("I (100) a: one\nE (200) b: two"), Time: now}, 1},
		{Message{Body: []byte("I (100) a: one\nno prefix")}, 1},
		{Message{Body: []byte("<14>a: one\n<11>b: two")}, 1},
	} {
		if got := rawOf(t, new(Parser).ParseMessages([]Message{test.Message}, Options{}, now)); len(got) != test.records {
			t.Errorf("%q gave %q", test.Body, got)
		}
	}
}
