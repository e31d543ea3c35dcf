package receiver

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/testkit"
	"edgelog/internal/uplink"
	"edgelog/store"
	"edgelog/store/record"
)

func open(t *testing.T, url string) Receiver[store.Record] {
	var f config.Forwarder
	testkit.Check(t, f.URL.UnmarshalText([]byte(url)))
	f, err := f.Load()
	testkit.Check(t, err)
	r := ForRecords(f, "plant-7", uplink.NewBudget(0, uplink.Usage{}, time.Now))
	t.Cleanup(r.Disconnect)
	return r
}

var hostile = store.Record{Place: record.Place{Time: 1_750_000_000_123_456_789}, Stream: "logs", Level: record.Error,
	Device: "../a b\n\"]\xff", Msg: "one\n<11>1 two\x1b", Fields: `{"n":1}`}

func TestASyslogMessageKeepsTextInItsPlace(t *testing.T) {
	s := &syslog{gateway: "plant-7"}
	const want = `<11>1 2025-06-15T15:06:40.123456Z _._a_b_"]_ edgelog - - [edgelog@32473 gateway="plant-7" stream="logs" device="../a b\\n\"\]\\xff"] one\n<11>1 two\x1b {"n":1}`
	if got := string(s.appendMessage(nil, &hostile)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if long := s.appendMessage(nil, &store.Record{Msg: strings.Repeat("é", 9000)}); len(long) > 8096 || !strings.HasSuffix(string(long), "é…") {
		t.Errorf("a long message has %d bytes", len(long))
	}
}

func TestSyslogIsDeliveredOnlyIfTheServerReadsToTheEnd(t *testing.T) {
	for name, server := range map[string]func(net.Conn){
		"reads all":       func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
		"reads the start": func(conn net.Conn) { _, _ = conn.Read(make([]byte, 10)) },
		"reads nothing":   func(net.Conn) {},
		"talks back": func(conn net.Conn) {
			_, _ = io.Copy(io.Discard, conn)
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request")
		},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				server(conn)
				_ = conn.Close()
			}
		}()
		r := open(t, "tcp://"+listener.Addr().String())
		for range 20 {
			if err := r.Send(t.Context(), []store.Record{hostile}); (err == nil) != (name == "reads all") {
				t.Fatalf("with a server that %s: %v", name, err)
			}
		}
		_ = listener.Close()
	}
}

func TestOTLPCountsWhatIsRejected(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "\x0a\x07\x08\x02\x12\x03old") // partial_success { rejected_log_records: 2, error_message: "old" }
	}))
	defer server.Close()
	err := open(t, server.URL+"/v1/logs").Send(t.Context(), []store.Record{hostile, hostile, hostile})
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Rejected != 2 || refusal.Reason != "old" {
		t.Errorf("%#v", err)
	}
}

func TestRetryAfterIsPassedOnWithinReason(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "9999999": maxRetryAfter} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		err := open(t, server.URL+"/v1/logs").Send(t.Context(), nil)
		if busy, ok := errors.AsType[*Busy](err); !ok || busy.RetryAfter != want {
			t.Errorf("%s: %#v", header, err)
		}
		server.Close()
	}
}

func TestAlertsAreHeldForTheLongestWaitsOfAnyRoute(t *testing.T) {
	for settings, want := range map[string]time.Duration{
		"": 330 * time.Second,
		"route:\n  group_wait: 1s\n  group_interval: 1m30s\n":                                        91 * time.Second,
		"route:\n  routes:\n  - receiver: a\n    group_wait: 1s\n    group_interval: 1h\n":           3630 * time.Second,
		"route:\n  routes:\n  - group_wait: 20s\n  group_wait: 0s\n  group_interval: 2s\nreceivers:": 22 * time.Second,
	} {
		if got := longestWait(settings); got != want {
			t.Errorf("%q gives %v, want %v", settings, got, want)
		}
	}
}

func TestAValueIsOneLevelOfATopic(t *testing.T) {
	for value, want := range map[string]string{"pump 1é": "pump 1é", "": "_", "$SYS/+/#": "%24SYS%2F%2B%2F%23", "%2F\x00\uffff": "%252F%00%EF%BF%BF", "{status}": "{status}"} {
		if got := topicLevel(value); got != want {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}
