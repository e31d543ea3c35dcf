package parse

import (
	"strings"
	"testing"

	"edgelog/internal/text/remedy"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const want = `2026-01-02T09:30:00Z|p7||||a "b"||{"temp":1.5}` + "\n" + `2026-01-13T09:30:00Z|p8||||c||{"temp":-2}`
	for name, text := range map[string]string{
		"commas":      "time,device,temp,msg\n2026-01-02 10:30,p7,1.5,\"a \"\"b\"\"\"\n2026-01-13 10:30,p8,-2,c\n",
		"Excel":       "\ufeffsep=;\r\nTime;Device;temp;Msg\r\n02.01.2026 10:30;p7;1,5;a \"b\"\r\n;;;\r\n13.01.2026 10:30;p8;-2;c\r\n",
		"tabs":        "time\tdevice\ttemp\tmsg\n02/01/2026 10:30\tp7\t1,5\ta \"b\"\n13/01/2026 10:30\tp8\t-2\tc",
		"month first": "time|device|temp|msg\n1/2/26 10:30 AM|p7|1.5|a \"b\"\n1/13/26 10:30 AM|p8|-2|c",
		"all quoted":  `"time","device","temp","msg"` + "\n" + `"2026-01-02 10:30","p7","1.5","a ""b"""` + "\n" + `"2026-01-13 10:30","p8","-2","c"`,
		"padded":      "time, device, temp, msg\n2026-01-02 10:30, p7 , 1.5, a \"b\"\n\n2026-01-13 10:30, p8, -2, c\n",
		"CR alone":    "time,device,temp,msg\r2026-01-02 10:30,p7,1.5,a \"b\"\r2026-01-13 10:30,p8,-2,c\r",
		"joined":      "time,device,temp,msg,\n2026-01-02 10:30,p7,1.5,a \"b\",\ntime,device,temp,msg,\n2026-01-13 10:30,p8,-2,c,\n",
	} {
		for _, format := range []Format{Auto, CSV} {
			if got := describe(t, text, Options{Format: format}); got != want {
				t.Errorf("%s as %s:\n%s", name, format, got)
			}
		}
	}
}

func TestOddTables(t *testing.T) {
	for _, test := range []struct {
		text, want string
		format     Format
		unparsed   int
	}{
		{"Report,,\n\nmsg,a,a\n\"x\ny\",1,007", "arrival|||||Report,,||\narrival|||||x\ny||" + `{"a":1,"a_3":"007"}`, Auto, 1},
		{"2026-01-02T00:00:00Z,1\n", `2026-01-02T00:00:00Z|||||||{"column2":1}`, CSV, 0},
		{"Date,Time,v\n13/01/2026,10:00:00,1", `2026-01-13T09:00:00Z|||||||{"Time":"10:00:00","v":1}`, Auto, 0},
		{"a,b\n1,2,3\n\"4,5\n6,\n", "arrival|||||1,2,3||\narrival|||||\"4,5||\n" + `arrival|||||||{"a":6}`, CSV, 2},
		{"a\tb\n1,234\t2", `arrival|||||||{"a":"1,234","b":2}`, CSV, 0},
		{"a;b;c\n1.234;2,5;0.125", `arrival|||||||{"a":"1.234","b":2.5,"c":0.125}`, CSV, 0},
		{"a;b\n1.234;2.5", `arrival|||||||{"a":1.234,"b":2.5}`, CSV, 0},
		{"hello, world\ngood, bye", "arrival|||||hello, world||\narrival|||||good, bye||", Auto, 0},
		{"starting,ok\nsensor,12", "arrival|||||starting,ok||\narrival|||||sensor,12||", Auto, 0},
		{"Dear Bob, thanks\nWell, 12", "arrival|||||Dear Bob, thanks||\narrival|||||Well, 12||", Auto, 0},
		{"$GPTXT,ANT,OK\n$GPGGA,1,2", "arrival|||||$GPTXT,ANT,OK||\narrival|||||$GPGGA,1,2||", Auto, 0},
		{"temp,state\n21,ok", `arrival|||||||{"temp":21,"state":"ok"}`, Auto, 0},
		{`{"a":1}`, `arrival|||||||{"column1":"{\"a\":1}"}`, CSV, 0},
		{"up,ok\nINFO x", "arrival|||||up,ok||\narrival|||INFO||x||", Auto, 0},
	} {
		batch := new(Parser).Parse([]byte(test.text), 1, Options{Format: test.format, Zone: east}, now)
		if got := describeBatch(t, batch); got != test.want || batch.Unparsed != test.unparsed {
			t.Errorf("%q\n got %q, %d unparsed\nwant %q", test.text, got, batch.Unparsed, test.want)
		}
	}
}

func TestOddNumbersAreNamed(t *testing.T) {
	for cell, isOdd := range map[string]bool{`"1,234.5"`: true, "1 234": true, "−3": true, "(3)": true, "3-": true, "TRUE": true, "False": true, "true": false, "1.234": false, "10.100.0.1": false, "1-5": false, "007": false, "-": false} {
		if batch := new(Parser).Parse([]byte("msg,n\na,"+cell+"\nb,"+cell), 1, Options{Format: CSV}, now); (len(batch.Malformed) == 1) != isOdd || batch.Unparsed > 0 {
			t.Errorf("%s: %v", cell, batch.Malformed)
		}
	}
}

func TestAmbiguousDates(t *testing.T) {
	if batch := new(Parser).ParseMessages([]Message{{Body: []byte("01/02/2026 10:00 up")}}, Options{}, now); batch.Unstamped != 1 || len(batch.Malformed) != 1 {
		t.Errorf("a message's date is guessed or not named: %v", batch.Malformed)
	}
	for text, isAmbiguous := range map[string]bool{
		"time,v\n01/02/2026 10:00,1\n03/02/2026 10:00,1": true,
		"time,v\n01/02/2026 10:00,1\n13/02/2026 10:00,1": false,
		"time,v\n01/01/2026 10:00,1\n01/02/2026 10:00,1": true,
		"time,born\n2026-01-01 10:00,01/02/2003":         false,
		"17/06/09 20:10:40 INFO the year may be first":   true,
		`{"ts":"01-02-2026 10:00"}`:                      true,
		"01.02.2026 10:00 dots put the day first":        false,
	} {
		if err := CheckDates([]byte(text), Options{}, false, now); (err != nil) != isAmbiguous || isAmbiguous && !strings.Contains(err.Error(), remedy.NameTimeFormat.String()) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
