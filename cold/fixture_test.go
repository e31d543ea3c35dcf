package cold_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/signer"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

// A source is a store of one segment.
type source struct {
	*manifest.Segment
	body, index []byte
	homes       []manifest.Home
	begun       int
}

func newSource(size int) *source {
	random := rand.NewChaCha8([32]byte{byte(size)})
	s := &source{Segment: new(manifest.Segment), body: make([]byte, size), index: make([]byte, 300)}
	_, _ = random.Read(s.body)
	_, _ = random.Read(s.index)
	newest := time.Date(2040, 1, 2, 3, 4, 5, 0, time.UTC)
	s.Info = segment.Info{ID: 1, Stream: "logs", Oldest: newest.Add(-time.Hour).UnixNano(), Newest: newest.UnixNano()}
	return s
}

func (s *source) Homes() []manifest.Home { return s.homes }

func (s *source) Mark() uint32 { return 7 }

func (s *source) Export(_ context.Context, _ segment.ID, w io.Writer) ([]byte, error) {
	_, err := w.Write(s.body)
	return s.index, err
}

func (s *source) Begin(_ context.Context, _ segment.ID, tier, name string) error {
	gateway, _, _ := strings.Cut(name, "/")
	s.homes = append(s.homes, manifest.Home{Tier: tier, Prefix: gateway + "/"})
	s.Object = &manifest.Object{Tier: tier, Name: name}
	s.begun++
	return nil
}

func (s *source) Finish(_ context.Context, _ segment.ID, object manifest.Object) error {
	s.Object = &object
	return nil
}

func (s *source) verified() bool { return s.Object != nil && s.Object.Size > 0 }

// A rig is a tier, which for S3 is behind a proxy that counts requests and can misbehave.
type rig struct {
	*testing.T
	url      string
	proxy    string // where every connection goes
	options  cold.Options
	tiers    *cold.Tiers
	requests atomic.Int64
	fault    atomic.Pointer[fault]
}

// A fault handles a request in place of the server, which is next.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func folderRig(t *testing.T) *rig {
	r := &rig{T: t, url: "file://" + t.TempDir() + "/usb", options: cold.Options{CacheDir: t.TempDir() + "/cache"}}
	r.restart()
	return r
}

// s3Rig uses the server of package s3test, or with EDGELOG_TEST_OSS=1 the mock of OSS.
func s3Rig(t *testing.T) *rig {
	if os.Getenv("EDGELOG_TEST_OSS") == "1" {
		return ossRig(t)
	}
	direct, keys := s3test.Start(t)
	bucket, endpoint, _ := strings.Cut(direct, "?endpoint=")
	r := proxiedRig(t, endpoint, keys)
	r.url = bucket + "?endpoint=http://" + r.proxy
	return r
}

func ossRig(t *testing.T) *rig {
	r := proxiedRig(t, s3test.StartOSS(t, "logs"), someKeys)
	r.url = "oss://logs/edge?endpoint=http://" + s3test.OSSHost
	return r
}

func proxiedRig(t *testing.T, endpoint string, keys cold.Keys) *rig {
	r := &rig{T: t, options: cold.Options{CacheDir: t.TempDir() + "/cache", Keys: keys}}
	target := testkit.Must(url.Parse(endpoint))
	next := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = target.Scheme, target.Host
			if p.Out.Header.Get("Authorization") == "" { // a fault changed what was signed
				p.Out = signer.SignV4(*p.Out, keys.ID, keys.Secret, "", "us-east-1")
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if handle := r.fault.Load(); handle != nil {
			(*handle)(w, request, next)
		} else {
			next.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(proxy.Close)
	r.proxy = proxy.Listener.Addr().String()
	r.restart()
	return r
}

func eachKind(t *testing.T, test func(*rig)) {
	t.Run("folder", func(t *testing.T) { test(folderRig(t)) })
	t.Run("s3", func(t *testing.T) { test(s3Rig(t)) })
	t.Run("oss", func(t *testing.T) { test(ossRig(t)) })
}

func (r *rig) restart() {
	r.tiers = cold.New(r.options)
	r.tiers.SetDial(func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", r.proxy) })
}

// misbehave applies a fault to the requests of one method.
func (r *rig) misbehave(method string, handle fault) {
	r.fault.Store(new(fault(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.Method == method && !request.URL.Query().Has("list-type") {
			handle(w, request, next)
		} else {
			next.ServeHTTP(w, request)
		}
	})))
}

func (r *rig) behave() { r.fault.Store(nil) }

func (r *rig) upload(s *source) error {
	uploader, err := r.tiers.Uploader(r.Context(), s, r.url, "gw")
	if err == nil {
		_, err = uploader.Upload(r.Context(), s.Segment)
	}
	return err
}

// stored uploads a new segment, and starts the count of requests again.
func (r *rig) stored(size int) *source {
	r.Helper()
	s := newSource(size)
	if err := r.upload(s); err != nil {
		r.Fatal(err)
	}
	r.requests.Store(0)
	return s
}

func (r *rig) objects() []manifest.Object {
	return testkit.Must(r.tiers.List(r.Context(), manifest.Home{Tier: r.url, Prefix: "gw/"}))
}

func (r *rig) open(s *source) reader.Remote {
	remote := testkit.Must(r.tiers.Open(r.Context(), *s.Object))
	r.Cleanup(func() { _ = remote.Close() })
	return remote
}

func (r *rig) wantBytes(remote reader.Remote, s *source, offset, length int64) {
	r.Helper()
	got := make([]byte, length)
	if _, err := remote.ReadAt(got, offset); err != nil || !bytes.Equal(got, s.body[offset:][:length]) {
		r.Errorf("%d bytes from %d are wrong; error: %v", length, offset, err)
	}
}

// wantWhole reads all of a segment as one query.
func (r *rig) wantWhole(s *source) {
	r.Helper()
	remote := r.open(s)
	defer func() { _ = remote.Close() }()
	if index, err := remote.Index(); err != nil || !bytes.Equal(index, s.index) {
		r.Errorf("the index is wrong; error: %v", err)
	}
	r.wantBytes(remote, s, 0, int64(len(s.body)))
}

// wantRequests checks how many were made since the last check.
func (r *rig) wantRequests(want int64) {
	r.Helper()
	if got := r.requests.Swap(0); got != want {
		r.Errorf("%d requests, want %d", got, want)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error %q, want one with %q", err, text)
	}
}
