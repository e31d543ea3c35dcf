package cold_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/store"
)

// impatience stands in for the time-outs where a test waits for one on the real clock.
const impatience = 700 * time.Millisecond

var someKeys = cold.Keys{ID: "some-id", Secret: "some-secret"}

func refuse(status int, code, message string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s3test.Refuse(w, status, code, message)
	}
}

// ignoreRange answers with the whole object, as OSS does for a range it dislikes.
func ignoreRange(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Del("Range")
	r.Header.Del("Authorization")
	next.ServeHTTP(w, r)
}

func stallReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	for _, test := range []struct {
		code, remedy string
		wholeTier    bool
	}{
		{"RequestTimeTooSkewed", "clocks", true},
		{"SignatureDoesNotMatch", "AWS_SECRET_ACCESS_KEY", true},
		{"AuthorizationHeaderMalformed", "region=eu-west-1", true},
		{"PublicEndpointForbidden", "addressing=domain", true},
		{"InvalidObjectState", "archived", false},
		{"NoSuchKey", "proxy", true}, // since the bucket lists the object,
	} {
		r.restart()
		keys := r.options.Keys
		r.misbehave(http.MethodGet, refuse(http.StatusForbidden, test.code, "signed by "+keys.ID+" with "+keys.Secret))
		_, err := r.open(s).Index()
		wantError(t, err, test.remedy)
		if errors.Is(err, store.ErrUnreachable) != test.wholeTier || strings.Contains(err.Error(), keys.ID) || strings.Contains(err.Error(), keys.Secret) {
			t.Errorf("%s: %v", test.code, err)
		}
	}
}

func TestOSSNamesItsOwnRights(t *testing.T) {
	r := ossRig(t)
	r.fault.Store(new(refuse(http.StatusForbidden, "AccessDenied", "Access denied by policy.")))
	wantError(t, r.upload(newSource(10)), "allow the keys oss:ListObjects on logs/edge/gw/")
}

// A bucket that encrypts has ETags that are not the MD5 sum.
func TestOpaqueETagIsConfirmedByListing(t *testing.T) {
	r := s3Rig(t)
	r.fault.Store(new(fault(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, request)
		w.Header().Set("ETag", `"opaque"`)
		w.WriteHeader(reply.Code)
		_, _ = w.Write(regexp.MustCompile(`<ETag>.*?</ETag>`).ReplaceAll(reply.Body.Bytes(), []byte(`<ETag>"opaque"</ETag>`)))
	})))
	r.put(testkit.Must(r.tiers.Bucket(r.url)), "gw/object", []byte("records"))
	r.wantRequests(2)
}

func TestUnusableTierIsNotRecorded(t *testing.T) {
	r, s := s3Rig(t), newSource(10)
	r.url = strings.Replace(r.url, "://", "://no-", 1)
	wantError(t, r.upload(s), "does not exist: create it")
	r.options.Keys.Secret = ""
	r.restart()
	wantError(t, r.upload(s), "AWS_ACCESS_KEY_ID")
	if s.begun != 0 {
		t.Errorf("recorded %v", s.homes)
	}
}

func TestAddressing(t *testing.T) {
	var asked atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Host + r.URL.Path)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	tiers := cold.New(cold.Options{Keys: someKeys})
	tiers.SetDial(func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	})
	for url, want := range map[string]string{
		"s3://logs/p?endpoint=http://store.test":                         "store.test/logs/p/x",
		"s3://logs?endpoint=http://store.test&addressing=virtual":        "logs.store.test/x",
		"oss://logs/p?endpoint=http://store.test":                        "logs.store.test/p/x",
		"oss://logs/p?endpoint=http://127.0.0.1:9":                       "127.0.0.1:9/logs/p/x",
		"oss://logs/p?endpoint=http://cold.store.test&addressing=domain": "cold.store.test/p/x",
	} {
		_, _ = testkit.Must(tiers.Bucket(url)).Read(t.Context(), "x", 1, make([]byte, 1), 0)
		if got := asked.Load(); got != want {
			t.Errorf("%s asked for %v, want %s", url, got, want)
		}
	}
}

// These run on synctest's clock, so the real time-outs are tested and the times are exact.
func TestQueryLearnsSoonThatTierIsDown(t *testing.T) {
	for name, dial := range map[string]func(test context.Context) (net.Conn, error){
		"refused":     func(context.Context) (net.Conn, error) { return nil, errors.New("connection refused") },
		"black-holed": func(test context.Context) (net.Conn, error) { <-test.Done(); return nil, test.Err() },
		"never answers": func(test context.Context) (net.Conn, error) {
			client, server := net.Pipe()
			context.AfterFunc(test, func() { _ = server.Close() })
			return client, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tiers := cold.New(cold.Options{Keys: someKeys})
				tiers.SetDial(func(context.Context, string, string) (net.Conn, error) { return dial(t.Context()) })
				start := time.Now()
				for i := range 10 {
					object := manifest.Object{Tier: "s3://logs?endpoint=http://store.test", Name: fmt.Sprint(i), Size: 100, Index: 50}
					if _, err := testkit.Must(tiers.Open(t.Context(), object)).Index(); !errors.Is(err, store.ErrUnreachable) {
						t.Fatal(err)
					}
				}
				if waited := time.Since(start); waited > 2500*time.Millisecond {
					t.Errorf("ten objects took %v", waited)
				}
			})
		})
	}
}

func TestSlowReplyIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tiers := cold.New(cold.Options{Keys: someKeys})
		tiers.SetDial(func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go func() {
				defer func() { _ = server.Close() }()
				_, _ = server.Read(make([]byte, 4096))
				_, _ = fmt.Fprint(server, "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes 0-99/100\r\nContent-Length: 100\r\n"+
					"Last-Modified: Mon, 02 Jan 2040 03:04:05 GMT\r\n\r\n")
				for range 100 {
					time.Sleep(3 * time.Second)
					_, _ = fmt.Fprint(server, "x")
				}
			}()
			return client, nil
		})
		remote := testkit.Must(tiers.Open(t.Context(), manifest.Object{Tier: "s3://logs?endpoint=http://store.test", Name: "x", Size: 100}))
		if n, err := remote.ReadAt(make([]byte, 100), 0); n != 100 || err != nil {
			t.Errorf("ReadAt = %d, %v", n, err)
		}
	})
}

func TestCancelledQueryIsNoOutage(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	ctx, cancel := context.WithCancel(t.Context())
	r.misbehave(http.MethodGet, func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
		cancel()
		<-request.Context().Done()
	})
	if _, err := testkit.Must(r.tiers.Open(ctx, *s.Object)).Index(); !errors.Is(err, context.Canceled) || errors.Is(err, store.ErrUnreachable) {
		t.Error(err)
	}
	r.behave()
	r.wantWhole(s)
}

func TestReadsCheckTheRangeSent(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	remote := r.open(s)
	r.misbehave(http.MethodGet, ignoreRange)
	r.wantBytes(remote, s, 500, 10)
	if got := remote.Downloaded(); got != 510 {
		t.Errorf("counted %d bytes", got)
	}
	r.misbehave(http.MethodGet, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		request.Header.Set("Range", "bytes=0-9")
		request.Header.Del("Authorization")
		next.ServeHTTP(w, request)
	})
	_, err := remote.ReadAt(make([]byte, 10), 20)
	wantError(t, err, "asked for bytes 20-29")
	_, err = remote.ReadAt(make([]byte, 10), s.Object.Size-5)
	wantError(t, err, "has 1320 bytes")
}

func TestReadOutlastsPassingError(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	r.misbehave(http.MethodGet, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		r.behave()
		refuse(http.StatusServiceUnavailable, "SlowDown", "slow down")(w, request, next)
	})
	r.wantWhole(s)
	r.wantRequests(3)
}
