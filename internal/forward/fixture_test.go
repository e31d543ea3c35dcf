package forward

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/testkit"
	"edgelog/internal/uplink"
	"edgelog/store"
)

// A site is a store with its senders.
type site struct {
	t            testing.TB
	dir          string
	db           *store.Store
	set          *Set
	options      Options
	storeOptions store.Options
	cfg          *config.Config
	log          testkit.Buffer
	written      int
}

func newSite(t testing.TB) *site {
	s := &site{t: t, dir: t.TempDir(), options: Options{Serving: true}, storeOptions: store.Options{Gateway: "plant-7"}}
	s.open()
	t.Cleanup(s.close)
	return s
}

func (s *site) open() {
	var err error
	s.db, err = store.Open(filepath.Join(s.dir, "data"), s.storeOptions)
	testkit.Check(s.t, err)
	s.set = New(s.db, s.options, slog.New(slog.NewTextHandler(&s.log, nil)))
}

func (s *site) close() {
	s.set.Close()
	testkit.Check(s.t, s.db.Close())
}

func (s *site) restart() {
	s.close()
	s.open()
	s.set.Apply(s.cfg)
}

func (s *site) file(name, text string) string {
	path := filepath.Join(s.dir, name)
	testkit.Check(s.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (s *site) configure(format string, args ...any) {
	s.t.Helper()
	var err error
	s.cfg, err = config.Load(map[string]string{"config": s.file("edgelog.toml", fmt.Sprintf(format, args...)), "gateway": "plant-7"})
	testkit.Check(s.t, err)
	testkit.Check(s.t, s.cfg.CheckSenders())
	s.set.Apply(s.cfg)
}

// forwardTo sets up the forwarder "central", which sends JSON lines without a pause.
func (s *site) forwardTo(url string, more ...string) {
	s.t.Helper()
	s.configure("[forward.central]\nurl = %q\nformat = 'json'\nbatch_wait = '1ms'\n%s", url, strings.Join(more, "\n"))
}

func (s *site) appendLines(lines ...string) {
	s.t.Helper()
	_, err := s.db.Append(s.t.Context(), strings.NewReader(strings.Join(lines, "\n")), store.AppendOptions{})
	testkit.Check(s.t, err)
}

// write stores records whose messages start with a word and end with a serial number, and returns those messages.
func (s *site) write(word string, count int) (messages []string) {
	var lines []string
	for range count {
		s.written++
		messages = append(messages, fmt.Sprint(word, " ", s.written))
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":%q,"msg":%q}`, 1_750_000_000+s.written, word, messages[len(messages)-1]))
	}
	s.appendLines(lines...)
	return messages
}

// raise stores events, and fills in what they lack.
func (s *site) raise(events ...event.Event) {
	s.t.Helper()
	for i := range events {
		s.written++
		e := &events[i]
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		if e.StartsAt.IsZero() {
			e.StartsAt = e.Time
		}
		if e.Status == event.Resolved {
			e.EndsAt = e.Time
		} else {
			e.Status = event.Firing
		}
		e.ID, e.Gateway = fmt.Sprint("id-", s.written), "plant-7"
		e.Fingerprint = event.Fingerprint(e.Labels())
	}
	batch, err := event.Batch(events...)
	testkit.Check(s.t, err)
	receipt, err := s.db.Write(s.t.Context(), batch)
	testkit.Check(s.t, err)
	testkit.Check(s.t, receipt.Sync())
}

// status is that of the first sender.
func (s *site) status() api.Sender {
	forwarders, notifiers := s.set.Status(s.t.Context(), false)
	return slices.Concat(forwarders, notifiers)[0]
}

func (s *site) await(what string, holds func(api.Sender) bool) (status api.Sender) {
	s.t.Helper()
	testkit.Eventually(s.t, what, func() bool {
		status = s.status()
		return holds(status)
	})
	return status
}

func (s *site) awaitSent(count int) api.Sender {
	s.t.Helper()
	return s.await(fmt.Sprint(count, " to be sent"), func(status api.Sender) bool { return status.Sent >= int64(count) })
}

func (s *site) awaitProblem(words string) {
	s.t.Helper()
	testkit.Eventually(s.t, "the problem "+words, func() bool { return strings.Contains(strings.Join(s.set.Problems(), "\n"), words) })
}

// An answer is what a sink says to a body. A code of 0 takes it.
type answer func(body []byte) (code int, text string)

func always(code int, text string) answer {
	return func([]byte) (int, string) { return code, text }
}

// A sink is an HTTP server that keeps what it takes.
type sink struct {
	*httptest.Server
	wireBytes atomic.Int64

	mutex    sync.Mutex
	answer   answer
	attempts [][]byte
	taken    [][]byte
	headers  []http.Header // of those taken
}

func newSink(t testing.TB) *sink {
	k := newUnstartedSink(t)
	k.Start()
	return k
}

func newUnstartedSink(t testing.TB) *sink {
	k := &sink{answer: always(0, "")}
	k.Server = httptest.NewUnstartedServer(k)
	k.Listener = countingListener{k.Listener, &k.wireBytes}
	t.Cleanup(k.Close)
	return k
}

type countingListener struct {
	net.Listener
	bytes *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return uplink.Count(conn, func(sent, received int) { l.bytes.Add(int64(sent + received)) }), err
}

func (k *sink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		reader, _ = gzip.NewReader(r.Body)
	}
	body, _ := io.ReadAll(reader)
	k.mutex.Lock()
	k.attempts = append(k.attempts, body)
	answer := k.answer
	k.mutex.Unlock()
	if code, text := answer(body); code != 0 {
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, text, code)
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.taken, k.headers = append(k.taken, body), append(k.headers, r.Header)
}

func (k *sink) setAnswer(a answer) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.answer = a
}

func (k *sink) bodies() (taken, attempts [][]byte) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return slices.Clone(k.taken), slices.Clone(k.attempts)
}

func (k *sink) header(request int, name string) string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.headers[request].Get(name)
}

// messages are those of the JSON lines that it has taken.
func (k *sink) messages() (messages []string) {
	taken, _ := k.bodies()
	for line := range bytes.Lines(slices.Concat(taken...)) {
		var r struct{ Msg string }
		_ = json.Unmarshal(line, &r)
		messages = append(messages, r.Msg)
	}
	return messages
}

func wantEqual(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d and want %d:\n%.500s\n%.500s", len(got), len(want), fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	}
}
