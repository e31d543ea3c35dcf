package cli_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

func TestAStalledUplinkDelaysNoHotQuery(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	u := newUplink(t)
	s := u.newSite(t)
	s.ingest(readings(firstDay)).exits(0)
	s.run("flush", "--cold", u.url, "--older-than", "0s")
	s.ingest("pump stalled\n").exits(0)
	serve, url := s.serve()
	get := func(path string) string {
		response, err := http.Get(url + "/api/v1/" + path)
		if err != nil {
			return err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		reply, _ := io.ReadAll(response.Body)
		return string(reply)
	}

	u.stall.Lock()
	resume := sync.OnceFunc(u.stall.Unlock)
	var cold sync.WaitGroup
	var answered atomic.Int32
	defer cold.Wait()
	defer resume()
	for i := range 24 {
		cold.Go(func() {
			path := "query?forward&limit=1"
			if i < 4 {
				path = "patterns"
			}
			if reply := get(path); strings.Contains(reply, "incomplete") || !strings.Contains(reply, "pump-") {
				t.Errorf("%s: %s", path, reply)
			}
			answered.Add(1)
		})
	}
	s.eventually("a download", func() bool { return u.reads.Load() > 0 })
	for range 10 {
		time.Sleep(20 * time.Millisecond) // for the rest of them to arrive
		for _, path := range []string{"query?since=1h", "patterns?since=1h", "page/rows?since=1h"} {
			if reply := get(path); !strings.Contains(reply, "stalled") || answered.Load() > 0 {
				t.Fatalf("%s waited for %d cold answers: %s", path, answered.Load(), reply)
			}
		}
	}
	resume()
	cold.Wait()
	serve.stop()
}
