package cold_test

import (
	"net/http"
	"sync"
	"testing"
	"time"
)

func TestReadersOfOneBlockShareARequest(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1 << 20)
	r.misbehave(http.MethodGet, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		time.Sleep(100 * time.Millisecond)
		next.ServeHTTP(w, request)
	})
	r.requests.Store(0)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { r.scan(s, blocks(1000, 50_000, 1)) })
	}
	readers.Wait()
	r.wantRequests(1)
}
