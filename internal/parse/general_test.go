package parse

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse/profile"
)

// checkReadings reads each input, and compares what describe says, with "T" for 2026-07-01T10:00:00Z.
// The lines of text must also come back as they were sent.
func checkReadings(t *testing.T, options Options, tests [][2]string) {
	t.Helper()
	options.Zone = time.UTC
	for _, test := range tests {
		batch := new(Parser).Parse([]byte(test[0]), 1, options, now)
		if got := strings.ReplaceAll(describeBatch(t, batch), "2026-07-01T10:00:00Z|", "T|"); got != test[1] {
			t.Errorf("%q\n got %s\nwant %s", test[0], got, test[1])
		}
		if raw := strings.Join(rawOf(t, batch), "\n"); test[0][0] != '{' && test[0][1] != '{' && options.Format != CSV && raw != test[0] {
			t.Errorf("%q comes back as %q", test[0], raw)
		}
	}
}

func TestAWrappersWarningOrErrorIsNeverPlayedDown(t *testing.T) {
	for _, test := range []struct{ priority, message, level string }{
		{"6", "ERROR lost", "ERROR"}, {"6", "DEBUG lost", "DEBUG"}, {"4", "ERROR lost", "ERROR"}, {"3", "ERROR lost", "ERROR"},
		{"3", "<warn> lost", "3"}, {"4", "level=info msg=lost", "4"},
	} {
		line := fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"1782900000000000","PRIORITY":%q,"MESSAGE":%q}`, test.priority, test.message)
		got := describeBatch(t, new(Parser).Parse([]byte(line), 1, Options{}, now))
		if want := "2026-07-01T10:00:00Z|||" + test.level + "||lost|"; !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
	}
}

func TestGeneralPrefixes(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{"[roslaunch][INFO] 2026-07-01 10:00:00,000: up", "T|||INFO|roslaunch|up||"},
		{"Zigbee2MQTT:error 2026-07-01 10:00:00: lost", "T|||error|Zigbee2MQTT|lost||"},
		{"\x1b[32minfo \x1b[39m 2026-07-01 10:00:00: up", "T|||info||up||"},
		{"2026-07-01 10:00:00.0000|WARN|Plc.Driver|slow", "T|||WARN|Plc.Driver|slow||"},
		{"2026-07-01 10:00:00|E|dry", "T|||E||dry||"},
		{"2026-07-01 10:00:00,000:pump:ERROR:dry", "T|||ERROR|pump|dry||"},
		{"2026-07-01 10:00:00 - info - up", "T|||info||up||"},
		{"2026-07-01 10:00:00 [INFO ] [org.openhab.Rule    ] - fired", "T|||INFO|org.openhab.Rule|fired||"},
		{"<6> 2026-07-01 10:00:00.000 +00:00 [INF] [Edge.Hub] - up", `T|||INF|Edge.Hub|up||{"facility":"kern"}`},
		{"[lidar-1] [WARN] [1782900000.000000000] [scan]: late", `T|||WARN|scan|late||{"thread":"lidar-1"}`},
		{"[ INFO] [1782900000.000000000]: up", "T|||INFO||up||"},
		{"(1782900000.000000) can0 123#00", "T|||||can0 123#00||"},
		{"1782900000 up\n1782900000 down", "T|||||up||\nT|||||down||"},
		{"1782900000 bytes free", "arrival|||||1782900000 bytes free||"},
		{"[D][sensor:93]: sent", `arrival|||D|sensor|sent||{"line":93}`},
		{"[10:00:00]\x1b[0;36m[D][sensor:93]: sent\x1b[0m", `arrival|||D|sensor|sent||{"clock":"10:00:00","line":93}`},
		{"[10:00:00][D][sensor:93]: sent", `arrival|||D|sensor|sent||{"clock":"10:00:00","line":93}`},
		{"<3> 2026-07-01 10:00:00 [ERR] - no\nSocketException (111): refused", "T|||ERR||no\nSocketException (111): refused||" + `{"facility":"kern"}`},
		{"[ WARN] [1782900000.0, 12.3]: late", `T|||WARN||late||{"clock":"12.3"}`},
		{"2026-07-01 10:00:00 I up\n2026-07-01 10:00:00 E down", "T|||I||up||\nT|||E||down||"},
		{"2026-07-01 10:00:00 I am up\n2026-07-01 10:00:00 I am down", "T|||||I am up||\nT|||||I am down||"},
		{"2026-07-01 10:00:00 INFO a\n260701 100001 ERROR b", "T|||INFO||a||\nT|||ERROR||b||" + `{"clock":"260701 100001"}`},
		{"2026-07-01 20:00:00 +10 pump started", "T|||||pump started||"},
		{"2026-06-30 24:00:00 day ends", "2026-07-01T00:00:00Z|||||day ends||"},
		{"10:00:00 ERROR dry", `arrival|||ERROR||dry||{"clock":"10:00:00"}`},
		{"2026-07-01 10:00:00 info up\n2026-07-01 10:00:00 error down", "T|||info||up||\nT|||error||down||"},
		{"2026-07-01 10:00:00 INFO a\n2026-13-45 10:00:01 ERROR b", "T|||INFO||a||\nT|||ERROR||b||" + `{"clock":"2026-13-45 10:00:01"}`},
		{"2026-07-01 10:00:00 INFO a\n07_01 10:00:01 b", "T|||INFO||a||\nT|||||07_01 10:00:01 b||"},
		{"2026-07-01 10:00:00 INFO a\n07_02 18:00:00 b", "T|||INFO||a||\narrival|||||07_02 18:00:00 b||"},
		{"banner\n2026-07-01 10:00:00 up\nprinted", "T|||||banner||\nT|||||up||\nT|||||printed||"},
		{"[   1.5] Internal error: Oops: 5", `arrival|||fatal||Internal error: Oops: 5||{"uptime":1.5}`},

		// Sentences.
		{"2026-07-01 10:00:00 motor reported ERROR 5", "T|||||motor reported ERROR 5||"},
		{"2026-07-01 10:00:00 connection error: refused", "T|||||connection error: refused||"},
		{"2026-07-01 10:00:00 status: ERROR", "T|||||status: ERROR||"},
		{"2026-07-01 10:00:00 [error opening file] x", "T|||||[error opening file] x||"},
		{"last error 2026-07-01 10:00:00", "arrival|||||last error 2026-07-01 10:00:00||"},
		{"WARN expires: 2026-07-01 10:00:00", "arrival|||WARN||expires: 2026-07-01 10:00:00||"},
		{"2026-07-01T10:00:00+00:00 Battery low: 3.1 V", "T|||||Battery low: 3.1 V||"},
		{"Jul  1 10:00:00 woke up\nJul  1 10:00:00 battery low: 3 V", "T|||||woke up||\nT|||||battery low: 3 V||"},
	})
}

func TestNetworkGear(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{"<166>Jul 01 2026 10:00:00 asa : %ASA-6-302013: built", `T|asa||info|ASA-6-302013|built||{"facility":"local4"}`},
		{"<189>7: 000045: *Jul  1 10:00:00.000: %SYS-5-X: saved", `T|||notice|SYS-5-X|saved||{"facility":"local7","counter":7,"log_number":"000045"}`},
		{"*Jul  1 10:00:00: %LINK-3-UPDOWN: down", "T|||err|LINK-3-UPDOWN|down||"},
		{"Jul  1 10:00:00 MikroTik link up\nJul  1 10:00:00 MikroTik link down", "T|MikroTik||||link up||\nT|MikroTik||||link down||"},
		{"Jul 1, 2026 10:00:00 AM a.B run\nJul 1, 2026 10:00:00 AM a.B stop", "T|||||a.B run||\nT|||||a.B stop||"},
		{"Jul  1 10:00:00 pump stalled\nJul  1 10:00:00 pump runs", "T|||||pump stalled||\nT|||||pump runs||"},
		{"<189>: 2026 Jul  1 10:00:00 UTC: %PORT-5-UP: up", `T|||notice|PORT-5-UP|up||{"facility":"local7"}`},
		{"Jul  1 10:00:00 gw a[1]: up\nJul  1 10:00:00 gw last message repeated\nJul  1 10:00:00 other words", `T|gw|||a|up||{"pid":1}` + "\nT|gw||||last message repeated||\nT|||||other words||"},
		{"Jul  1 10:00:00 gw a: up\nJul  1 10:00:00 gw repeated it", "T|gw|||a|up||\nT|||||gw repeated it||"},
		{strings.Repeat("<14>Jul  1 10:00:00 attic link up\n", 3) + "<14>Jul  1 10:00:00 attic link up", strings.TrimSpace(strings.Repeat(`T|attic||info||link up||{"facility":"user"}`+"\n", 4))},
		{`<14>1 - - - - - [a/b@1 c:d="1"] m`, `arrival|||info||m||{"facility":"user","a/b@1.c:d":1}`},
	})
}

func TestWrappedRecords(t *testing.T) {
	docker := func(lines ...string) (text string) {
		for _, line := range lines {
			text += fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-07-01T10:00:00Z"}`, line+"\n") + "\n"
		}
		return strings.TrimSuffix(text, "\n")
	}
	const cri = "2026-07-01T10:00:00Z stdout "
	tests := [][2]string{
		{docker(`{"level":50,"time":1,"pid":7,"msg":"a \"b\"","net":{"ip":"é"},"w":[1, 2],"n":nan}`), `T|||50||a "b"||{"time":1,"pid":7,"net.ip":"é","w":[1, 2],"n":null,"stream":"stderr"}`},
		{docker("ERROR:root:failed", "Traceback (most recent call last):", `  File "a.py"`, "", "KeyError: 1", "INFO:root:next"),
			"T|||ERROR|root|failed\nTraceback (most recent call last):\n  File \"a.py\"\n\nKeyError: 1||" + `{"stream":"stderr"}` + "\n" + `T|||INFO|root|next||{"stream":"stderr"}`},
		{docker("one", "two"), `T|||||one||{"stream":"stderr"}` + "\n" + `T|||||two||{"stream":"stderr"}`},
		{`{"log":"WARN \u003ca\u003e\n","stream":"stdout","time":"2026-07-01T10:00:00Z"}`, `T|||WARN||<a>||{"stream":"stdout"}`},
		{cri + `P {"level":"warn","ms` + "\n" + cri + `F g":"joined","n":1}`, `T|||warn||joined||{"stream":"stdout","n":1}`},
		{cri + "F panic: nil\n" + cri + "F \n" + cri + "F goroutine 1 [running]:", "T|||fatal||panic: nil\n\ngoroutine 1 [running]:||" + `{"stream":"stdout"}`},
		{"db  | 2026-07-01 10:00:00 ERROR a\ndb  |   at b\nweb-1 | c", "T|||ERROR||a\n  at b||" + `{"container":"db"}` + "\n" + `T|||||c||{"container":"web-1"}`},
		{"name | value", "arrival|||||name | value||"},
		{`Jul  1 10:00:00 gw app[7]: {"host":"x","level":"error","msg":"m"}`, `T|gw||error|app|m||{"pid":7,"host":"x"}`},
		{`2026-07-01 10:00:00 INFO sent to {"device":"b","n":1}`, `T|||INFO||sent to||{"device":"b","n":1}`},
		{`2026-07-01 10:00:00 INFO device=b n=1`, `T|b||INFO||||{"n":1}`},
		{`2026-07-01 10:00:00 INFO {"n":1,}`, `T|||INFO||{"n":1,}||`},
		{`tele/a/STATE {"ts":1782900000,"n":1}`, `T|||||tele/a/STATE||{"n":1}`},
		{`m\ 1,host=a\,b on=T,s="x \"y\"",n=1.,i=-3i 1782900000000`, `T|a,b|||m 1|||{"on":true,"s":"x \"y\"","n":1,"i":-3}`},
		{"motor speed=3", "arrival|||||motor speed=3||"},
	}
	checkReadings(t, Options{}, tests)
	for _, test := range tests {
		if got, _ := inPieces(t, test[0], Options{}, func() int { return 5 }); strings.Join(got, "\n") != test[0] || len(got) != len(rawOf(t, new(Parser).Parse([]byte(test[0]), 1, Options{}, now))) {
			t.Errorf("%q comes back from pieces as %q", test[0], got)
		}
	}
	checkReadings(t, Options{Profile: profile.None}, [][2]string{{docker("ERROR a"), "T|||||ERROR a\n||" + `{"stream":"stderr"}`}})
}

// Whatever a rule hid while a record was one value, it must hide once that is read in turn.
func TestRulesReachIntoWrappedRecords(t *testing.T) {
	inners := []string{`{"msg":"m","user":{"pin":"SECRET"}}`, `{"msg":"m","user":{"pin":"SECRET\u00e9\""}}`, `{"list":[{"pin":"SECRET"}]}`,
		`level=info pin=SECRET`, "ERROR a\n\tat pin=SECRET", `INFO sent {"pin":"SECRET"}`}
	wrap := func(inner string) (wrapped []string) {
		var docker, cri, journal string
		for line := range strings.SplitSeq(inner, "\n") {
			docker += fmt.Sprintf(`{"log":%q,"stream":"stdout","time":"2026-07-01T10:00:00Z"}`+"\n", line+"\n")
			cri += "2026-07-01T10:00:00Z stdout P " + line[:len(line)-4] + "\n2026-07-01T10:00:00Z stdout F " + line[len(line)-4:] + "\n"
		}
		journal = `{"__REALTIME_TIMESTAMP":"1782900000000000","MESSAGE":` + strings.ReplaceAll(fmt.Sprint([]byte(inner)), " ", ",") + "}"
		return []string{docker, cri, journal, "<14>app: " + inner, "web-1  | " + strings.ReplaceAll(inner, "\n", "\nweb-1  | ")}
	}
	for _, fields := range []Fields{{Drop: []string{"pin"}}, {Redact: []Redaction{{Field: "pin"}}}, {Redact: []Redaction{{Pattern: "SECRET"}}},
		{Redact: []Redaction{{Field: "msg"}}}, {Drop: []string{"log", "msg", "message"}}} {
		for _, inner := range inners {
			for _, text := range wrap(inner) {
				batch := new(Parser).Parse([]byte(text), 1, Options{Fields: fields}, now)
				stored := strings.Join(rawOf(t, batch), "\n") + describeBatch(t, batch)
				if strings.Contains(stored, "SEC") || strings.Contains(stored, "CRET") || strings.Contains(stored, "83,69,67") || len(batch.Refused) > 0 {
					t.Errorf("%+v of %q: %s", fields, text, stored)
				}
			}
		}
	}
	text := wrap(`{"msg":"m","n":1,"pin":"SECRET\u00e9"}`)[0]
	if batch := new(Parser).Parse([]byte(text), 1, Options{Fields: Fields{Keep: []string{"n"}}}, now); bytes.Contains([]byte(rawOf(t, batch)[0]), []byte("SECRET")) {
		t.Errorf("a field that is not kept is in %s", rawOf(t, batch))
	}
}

func TestProfiles(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{`{"src":"shelly1","method":"NotifyStatus","params":{"ts":1782900000.0,"on":true}}`, `T|shelly1||||||{"method":"NotifyStatus","params":{"on":true}}`},
		{`{"time":"2026-07-01 10:00:00","model":"Nexus-TH","id":9,"mic":"CRC"}`, `T|Nexus-TH-9||||||{"model":"Nexus-TH","id":9,"mic":"CRC"}`},
		{`{"event_type":"e","time_fired":"2026-07-01T10:00:00Z","data":{"entity_id":"light.a"}}`, `T|light.a||||||{"event_type":"e","data":{}}`},
		{`{"devEUI":"a1","applicationID":"1","publishedAt":"2026-07-01T10:00:00Z"}`, `T|a1||||||{"applicationID":"1"}`},
		{`{"esphome_version":"1","name":"porch"}`, `arrival|porch||||||{"esphome_version":"1"}`},
		{`{"metrics":[{"fields":{"v":1},"name":"cpu","tags":{"host":"a"},"timestamp":1782900000},{"name":"mem","tags":{"host":"b"}}]}`,
			`T|a|||cpu|||{"fields":{"v":1},"tags":{}}` + "\n" + `arrival|b|||mem|||{"tags":{}}`},
		{`{"site":"x","a":[{"ts":1782900000,"values":{}}]}`, `arrival|||||||{"site":"x","a":[{"ts":1782900000,"values":{}}]}`},
		{`[{"bn":"a","bt":1782900060,"n":"x","t":-60},{"n":"y","t":-60}]` + "\n" + `[{"n":"z"}]`,
			`T|a||||||{"bn":"a","bt":1782900060,"n":"x","t":-60}` + "\n" + `T|a||||||{"n":"y","t":-60,"bn":"a","bt":1782900060}` + "\n" + `arrival|||||||{"n":"z"}`},
	})
	for _, test := range []struct{ topic, device, body, want string }{
		{"tele/plug/SENSOR", "tele/plug/SENSOR", `{"Time":"2026-07-01T10:00:00"}`, "plug"},
		{"tele/plug/SENSOR", "chosen", `{"Time":"2026-07-01T10:00:00"}`, "chosen"},
		{"tele/plug/LWT", "tele/plug/LWT", "Offline", "plug"},
		{"zigbee2mqtt/hall/lamp/availability", "zigbee2mqtt/hall/lamp/availability", `{"state":"offline"}`, "hall/lamp"},
		{"shellies/shelly1-AB12/relay/0/power", "shellies/shelly1-AB12/relay/0/power", "12.5", "shelly1-AB12"},
		{"shellyplus1-a8/status/switch:0", "shellyplus1-a8/status/switch:0", `{"id":0}`, "shellyplus1-a8"},
		{"other/plug", "other/plug", `{"Time":"2026-07-01T10:00:00","sensor_id":1}`, "other/plug"},
		{"zigbee2mqtt/hall/lamp", "zigbee2mqtt/hall/lamp", `{"linkquality":80}`, "hall/lamp"},
	} {
		message := Message{Body: []byte(test.body), Device: test.device, Labels: []Label{{Name: "topic", Value: test.topic}}}
		if got := describeBatch(t, new(Parser).ParseMessages([]Message{message}, Options{}, now)); strings.Split(got, "|")[1] != test.want {
			t.Errorf("%s on %s: %s", test.body, test.topic, got)
		}
	}
}

func TestTimesUnderOtherKeys(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{`{"t":1782900000,"n":1782900001}`, `T|||||||{"n":1782900001}`},
		{`{"when":"2026-07-01T10:00:00Z","due":"2026-08-01T10:00:00Z"}`, `T|||||||{"due":"2026-08-01T10:00:00Z"}`},
		{`{"Datum":"01.07.2026","Zeit":"10:00:00"}`, `T|||||||{"Zeit":"10:00:00"}`},
		{`{"time":"2026-07-01 12:00:00","timezone":"Europe/Berlin"}`, `T|||||||{"timezone":"Europe/Berlin"}`},
		{`{"time":"2026-07-01T10:00:00Z","tz":"+0200"}`, `T|||||||{"tz":"+0200"}`},
		{`{"time":"2026-07-01 10:00:00","zone":"WEST"}`, `T|||||||{"zone":"WEST"}`},
		{`{"date":"2026-07-01","time":"10.00.00"}`, `T|||||||{"time":"10.00.00"}`},
		{`{"a":"2026-07-01T10:00:00Z","b":"2026-07-02T10:00:00Z"}`, `arrival|||||||{"a":"2026-07-01T10:00:00Z","b":"2026-07-02T10:00:00Z"}`},
		{`{"boot_time":1782900000,"day":"2026-07-01"}`, `arrival|||||||{"boot_time":1782900000,"day":"2026-07-01"}`},
	})
	checkReadings(t, Options{Format: CSV}, [][2]string{
		{"time,v\n46203,1\n46204,2", `arrival|||||||{"time":46203,"v":1}` + "\n" + `arrival|||||||{"time":46204,"v":2}`},
		{"Date,Time\n46204,10:00\n46204,0.4166667", `T|||||||{"Time":"10:00"}` + "\n" + `T|||||||{"Time":0.4166667}`},
		{"Time （CEST）,v\n2026-07-01 12:00,1", `T|||||||{"v":1}`},
		{"Time (s),v\n46204.5,1", `arrival|||||||{"Time (s)":46204.5,"v":1}`},
		{"a;b\nZeit;T\n[s];[°C]\n01.07.2026 10:00;1", "T|||||a;b||\nT|||||[s];[°C]||\n" + `T|||||||{"T":1}`},
		{"time,v\n30/06/26 23:50,1\n01/07/26 00:00,NaN", `2026-06-30T23:50:00Z|||||||{"v":1}` + "\n2026-07-01T00:00:00Z|||||||"},
	})
	old := Message{Body: []byte(`{"last_seen":"2026-07-01T10:00:00Z"}`)}
	if batch := new(Parser).ParseMessages([]Message{old}, Options{}, now); batch.Unstamped != 1 {
		t.Error("a live message takes the time of an old date")
	}
}

func TestARefusalListsEveryReading(t *testing.T) {
	err := CheckDates([]byte("17/06/09 20:10:40 INFO up"), Options{}, false, now)
	if err == nil || !strings.HasSuffix(err.Error(), "'%d/%m/%y' for 17 June 2009 or '%y/%m/%d' for 9 June 2017") {
		t.Error(err)
	}
	checkReadings(t, Options{TimeFormat: "%y/%m/%d"}, [][2]string{{"26/07/01 10:00:00 INFO up", "T|||INFO||up||"}})
}

func timesOf(batch *Batch) (times []int64) {
	for _, b := range batch.Blocks {
		times = append(times, b.Times...)
	}
	return times
}

func TestStampsWithNoYearStayInOrder(t *testing.T) {
	times := timesOf(new(Parser).Parse([]byte("Dec 20 10:00:00 a\nJan 20 10:00:00 b\nFeb 10 10:00:00 c\n"), 1, Options{}, now))
	if !slices.IsSorted(times) || time.Unix(0, times[0]).Year() != 2025 {
		t.Error(time.Unix(0, times[0]), time.Unix(0, times[1]), time.Unix(0, times[2]))
	}
	first, last := []byte("Jan 20 10:00:00 b\n"), []byte("Feb 10 10:00:00 c\n")
	if piece := timesOf(new(Parser).Parse(first, 1, Options{Context: FileContext(first, last)}, now)); piece[0] != times[1] {
		t.Errorf("as the first piece of a file: %v", time.Unix(0, piece[0]))
	}
}

func TestTheRepeatedHour(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	for _, test := range []struct {
		step       time.Duration
		pieceBytes int
	}{{time.Hour, 1 << 20}, {-time.Hour, 1 << 20}, {30 * time.Minute, 1 << 20}, {-10 * time.Minute, 1 << 20}, {time.Second, 1 << 20}, {time.Second, 20_000}, {time.Second, 100_000}, {7 * time.Second, 999}} {
		var want, got []int64
		var text []byte
		for at := time.Duration(0); at < 6*time.Hour; at += test.step.Abs() {
			want = append(want, time.Date(2026, 10, 24, 22, 0, 0, 0, time.UTC).Add(at).UnixNano())
		}
		if test.step < 0 {
			slices.Reverse(want)
		}
		for _, at := range want {
			text = fmt.Appendf(text, "{\"time\":%q}\n", time.Unix(0, at).In(berlin).Format(time.DateTime))
		}
		for options := (Options{Zone: berlin}); len(text) > 0; {
			length, next := Cut(text[:min(len(text), test.pieceBytes)], &options, Quiet)
			got = append(got, timesOf(new(Parser).Parse(text[:length], 1, options, now))...)
			text, options.Context = text[length:], next
		}
		if !slices.Equal(got, want) {
			t.Errorf("every %v, in pieces of %d bytes: the times differ", test.step, test.pieceBytes)
		}
	}
}

func TestAContextOfAnOlderPositionIsRead(t *testing.T) {
	// Followed files keep theirs on disk. This one is of a table with the header "time,v".
	checkReadings(t, Options{Format: CSV, Context: "AwAsAAAAdGltZSx2"}, [][2]string{{"2026-07-01 10:00:00,1", `T|||||||{"v":1}`}})
}

// Such a key would be copied for each element, only for each to be refused.
func TestABatchWithAKeyTooLongForADeviceIsOneRecord(t *testing.T) {
	text := `{"a":[{"ts":1782900000,"values":{}}],"` + strings.Repeat("k", MaxDeviceBytes+1) + `":[{},{}]}`
	if batch := new(Parser).Parse([]byte(text), 1, Options{}, now); len(batch.Refused) > 0 || len(timesOf(batch)) != 1 {
		t.Errorf("%d records, and refused %v", len(timesOf(batch)), batch.Refused)
	}
}

func TestStampsAsDevicesSpellThem(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{"2026/7/1 10:0:0 up", "T|||||up||"},
		{"20260701-10:0:0:000|up", "T|||||up||"},
		{"2026-07-01 1:2:345 up", "arrival|||||2026-07-01 1:2:345 up||"},
		{"2026/7/1 上午 10:00:00 a\n2026/7/1 下午 2:00:00 b\n2026/7/1 AM 12:00:00 c", "T|||||a||\n2026-07-01T14:00:00Z|||||b||\n2026-07-01T00:00:00Z|||||c||"},
		{"2026-07-01 18:00:00+8 a\n2026-07-01 15:30:00 +5:30 b\n2026-07-01 10:00:00 +5 V", "T|||||a||\nT|||||b||\nT|||||+5 V||"},
		{"2026-07-01 13:00:00 TRT a\n2026-07-01 03:00:00 US/Pacific b", "T|||||a||\nT|||||b||"},
		{`{"time":"2026-07-01 03:00:00","zone":"PDT"}`, `T|||||||{"zone":"PDT"}`},
		{"juil. 01 10:00:00 gw a[1]: up", `T|gw|||a|up||{"pid":1}`},
		{"Mär 1 2026 10:00:00 a\noct. 1 2025 10:00:00 b\n1 Dez 2025 10:00:00 c", "2026-03-01T10:00:00Z|||||a||\n2025-10-01T10:00:00Z|||||b||\n2025-12-01T10:00:00Z|||||c||"},
		{"main 1 10:00:00 up", "arrival|||||main 1 10:00:00 up||"},
		{"2026-07-01 10:00:00 p", "T|||||p||"},
		{"m,host=a v=1 1782900000  ", `T|a|||m|||{"v":1}`},
		{`{"time":"2026-07-01 12:00:00","utc_offset":7200}`, `T|||||||{"utc_offset":7200}`},
		{`{"time":"2026-07-01 04:30:00","tz":-5.5}`, `T|||||||{"tz":-5.5}`},
		{`{"time":"2026-07-01 10:00:00","tz":120}`, `T|||||||{"tz":120}`},
		{`{"time":"2026-07-01 10:00:00","zone":3}`, `T|||||||{"zone":3}`},
	})
	for _, key := range []string{"utc", "UTCDateTime", "timestampUtc"} {
		batch := new(Parser).Parse([]byte(key+",v\n2026-07-01 10:00:00,1"), 1, Options{Format: CSV, Zone: time.FixedZone("", 3600)}, now)
		if got := describeBatch(t, batch); !strings.HasPrefix(got, "2026-07-01T10:00:00Z") {
			t.Errorf("under %s: %s", key, got)
		}
	}
}

func TestStampsSpreadOverColumns(t *testing.T) {
	checkReadings(t, Options{Format: CSV}, [][2]string{
		{"Local Time,v,Local Date\n10:00:00,1,2026-07-01", `T|||||||{"Local Time":"10:00:00","v":1}`},
		{"date,max,time of max\n2026-07-01,1,10:00", `2026-07-01T00:00:00Z|||||||{"max":1,"time of max":"10:00"}`},
		{"Date,Time\n2026-07-01,2:00 p", `2026-07-01T14:00:00Z|||||||{"Time":"2:00 p"}`},
		{"Date,Time,AM/PM\n2026-07-01,02:00,PM", `2026-07-01T14:00:00Z|||||||{"Time":"02:00","AM/PM":"PM"}`},
		{"DATE,TIME\n20260701,100000", `T|||||||{"TIME":100000}`},
		{"date,hour,v,min\n2026-07-01,10,5,3", `T|||||||{"hour":10,"v":5,"min":3}`},
		{"date,hr\n2026-07-01,10", `2026-07-01T00:00:00Z|||||||{"hr":10}`},
		{"Year,Month,Day,Hour,Minute\n2026,7,1,10,0\n2026,13,1,10,0",
			`T|||||||{"Year":2026,"Month":7,"Day":1,"Hour":10,"Minute":0}` + "\n" + `arrival|||||||{"Year":2026,"Month":13,"Day":1,"Hour":10,"Minute":0}`},
		{"Date-Time (CET/CEST),v\n2026-07-01 12:00,1\n2026-01-01 11:00,2", `T|||||||{"v":1}` + "\n" + `2026-01-01T10:00:00Z|||||||{"v":2}`},
		{"Logger,X\nTime,v\n2026-07-01 10:00,1", "T|||||Logger,X||\n" + `T|||||||{"v":1}`},
	})
}

func TestLevelsAndHostsOfUnusualLines(t *testing.T) {
	checkReadings(t, Options{}, [][2]string{
		{"2026-07-01 10:00:00 [RAL:DEBU] table", "T|||DEBU|RAL|table||"},
		{"2026-07-01 10:00:00-ERROR-dry", "T|||ERROR||dry||"},
		{"ERROR-prone valve", "arrival|||||ERROR-prone valve||"},
		{"[1782900000] SERVICE ALERT: disk;OK", "T|||||SERVICE ALERT: disk;OK||"},
		{"station 2026-07-01 10:00:00 ERROR dry", `T|||ERROR||dry||{"thread":"station"}`},
		{"expires 2026-07-01 10:00:00 or later", "arrival|||||expires 2026-07-01 10:00:00 or later||"},
		{"E, [2026-07-01T10:00:00.000 #12] ERROR -- app: dry", `T|||E|app|dry||{"pid":12}`},
		{"2026-07-01 10:00:00 INFO a\nMi 1. Jul 10:00:00 ERROR b", "T|||INFO||a||\nT|||||Mi 1. Jul 10:00:00 ERROR b||"},
		{"2026-07-01 10:00:00 INFO a\nnext run at 11:00:00 today", "T|||INFO||a\nnext run at 11:00:00 today||"},
		{"[Wed Jul  1 10:00:00 2026] Kernel panic - not syncing: x", "T|||fatal||Kernel panic - not syncing: x||"},
		{"Jul  1 10:00:00 gw mm[1]: <warn>  lost\nJul  1 10:00:00 gw mm[1]: error rate is 0",
			`T|gw||warn|mm|<warn>  lost||{"pid":1}` + "\n" + `T|gw|||mm|error rate is 0||{"pid":1}`},
		{"<14>Jul  1 10:00:00 gw a: ERROR x", `T|gw||info|a|ERROR x||{"facility":"user"}`},
		{`Jul  1 10:00:00 gw a: @cee: {"msg":"dry","level":"error"}`, "T|gw||error|a|dry||"},
		{"<14>Jul  1 10:00:00 Battery low: 3.1 V", `T|||info||Battery low: 3.1 V||{"facility":"user"}`},
		{"<14>Jul  1 10:00:00 Tower emhttpd: up", `T|Tower||info|emhttpd|up||{"facility":"user"}`},
		{"Jul  1 10:00:00 woke up\nJul  1 10:00:00 BME280 init: ok", "T|||||woke up||\nT|||||BME280 init: ok||"},
		{"Jul  1 10:00:00 WiFi lost: retry", "T|||||WiFi lost: retry||"},
		{"Jul  1 10:00:00 Tank volume: 3\nJul  1 10:00:00 Fan speed: 9", "T|||||Tank volume: 3||\nT|||||Fan speed: 9||"},
		{"Jul 1 2026 10:00:00 SW3 %%01IFNET/4/IF_STATE(l)[0]:down", `T|SW3||warning|01IFNET/4/IF_STATE(l)|down||{"counter":0}`},
		{"Jul  1 10:00:00 10.0.0.1 55: *Mar  1 00:00:09: %LINK-3-UPDOWN: down", `T|10.0.0.1||err|LINK-3-UPDOWN|down||{"counter":55,"clock":"Mar  1 00:00:09"}`},
		{"2026 Jul  1 10:00:00 nx1 %PORT-5-UP: up", "T|nx1||notice|PORT-5-UP|up||"},
		{"Jul  1 10:00:00 UDM UDM dnsmasq[1]: up", `T|UDM|||dnsmasq|up||{"context":"UDM","pid":1}`},
		{"<30>Jul  1 10:00:00 U7LT,0a01,v4.3: hostapd: up", `T|||info|hostapd|up||{"facility":"daemon","model":"U7LT,0a01,v4.3"}`},
	})
}

func TestRulesHideADeviceWithinATopic(t *testing.T) {
	const topic = "tele/SECRET/LWT"
	for _, fields := range []Fields{{Drop: []string{"topic"}}, {Redact: []Redaction{{Field: "topic"}}}, {Redact: []Redaction{{Pattern: `tele/\w+`}}}} {
		message := Message{Body: []byte("Offline"), Device: topic, Labels: []Label{{Name: "topic", Value: topic}}}
		if got := describeBatch(t, new(Parser).ParseMessages([]Message{message}, Options{Fields: fields}, now)); strings.Contains(got, "SECRET") {
			t.Errorf("%+v: %s", fields, got)
		}
	}
}

func TestAZoneAboveATable(t *testing.T) {
	for _, start := range []string{"Time zone,UTC+02:00\nTime,v\n", "# Timezone: Europe/Berlin\nTime,v\n", "Time,v\n[CEST],V\n", "tz=UTC\nTime (CEST),v\n"} {
		text, options := []byte(start+strings.Repeat("2026-07-01 12:00,1\n", 9)), Options{Zone: time.UTC}
		length, next := Cut(text[:len(text)-30], &options, Quiet)
		times := timesOf(new(Parser).Parse(text[:length], 1, options, now))
		options.Context = next
		times = append(times, timesOf(new(Parser).Parse(text[length:], 1, options, now))...)
		if want := time.Date(2026, 7, 1, 10, 0, 0, 0, time.UTC).UnixNano(); len(times) != 10 || slices.Min(times) != want || slices.Max(times) != want {
			t.Errorf("%q: %v", start, times)
		}
	}
}
