package s3test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// OSSHost is the endpoint's name in requests to the mock. It does not resolve: dial the mock's address.
const OSSHost = "oss-cn-hangzhou.test"

// StartOSS returns the URL of a mock that has one bucket and keeps those rules in which Alibaba OSS
// is known to differ from S3. It checks no signature.
func StartOSS(t testing.TB, bucket string) (address string) {
	t.Helper()
	objects := s3mem.New()
	if err := objects.CreateBucket(bucket); err != nil {
		t.Fatal(err)
	}
	s3 := gofakes3.New(objects).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		named, virtual := strings.CutSuffix(r.Host, "."+OSSHost)
		switch {
		case !virtual:
			Refuse(w, http.StatusForbidden, "SecondLevelDomainForbidden", "Please use virtual hosted style to access.")
			return
		case strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING"), r.Header.Get("X-Amz-Trailer") != "", r.ContentLength < 0:
			Refuse(w, http.StatusBadRequest, "InvalidArgument", "aws-chunked encoding is not supported.")
			return
		case r.Method == http.MethodPut && r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "":
			Refuse(w, http.StatusBadRequest, "NotImplemented", "A header you provided implies functionality that is not implemented.")
			return
		}
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			if object, err := objects.HeadObject(named, r.URL.Path[1:]); err == nil && last >= object.Size {
				r.Header.Del("Range") // the whole object answers a range that is too long
			}
		}
		r.URL.Path, r.URL.RawPath = "/"+named+r.URL.Path, ""
		s3.ServeHTTP(&upperETags{ResponseWriter: w}, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type upperETags struct{ http.ResponseWriter }

func (w *upperETags) Header() http.Header {
	header := w.ResponseWriter.Header()
	if tag := header.Get("ETag"); tag != "" {
		header.Set("ETag", strings.ToUpper(tag))
	}
	return header
}

func (w *upperETags) Write(p []byte) (int, error) {
	w.Header()
	return w.ResponseWriter.Write(p)
}

// Refuse answers as a bucket does.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message><Region>eu-west-1</Region></Error>", code, message)
}

// RefuseSkew answers as a bucket does whose clock is ahead by that much, and reports whether it refused.
func RefuseSkew(w http.ResponseWriter, r *http.Request, ahead time.Duration) bool {
	const allowed = 15 * time.Minute
	now := time.Now().Add(ahead)
	signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if now.Sub(signed).Abs() <= allowed {
		return false
	}
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	Refuse(w, http.StatusForbidden, "RequestTimeTooSkewed", "The difference between the request time and the current time is too large.")
	return true
}
