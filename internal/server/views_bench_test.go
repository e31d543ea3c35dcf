package server

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"edgelog/internal/config"
)

const benchSettings = `streams.logs.history.snapshot = "state"
views.v.fields = [{field = "temp", unit = "°C", decimals = 1}, {field = "mode", enum = {0 = "Off", 1 = "On"}},
	{field = "device", lookup = {stream = "logs", value = "state.firmware"}}]`

// BenchmarkViewsAndHistory asks about the snapshots of 1,000 devices, of which a fifth differ from the one before.
func BenchmarkViewsAndHistory(b *testing.B) {
	for _, records := range []int{20_000, 400_000} {
		file := filepath.Join(b.TempDir(), "edgelog.toml")
		if err := os.WriteFile(file, []byte(benchSettings), 0o600); err != nil {
			b.Fatal(err)
		}
		cfg, err := config.Load(map[string]string{"config": file, "data": b.TempDir()})
		if err != nil {
			b.Fatal(err)
		}
		s, err := Open(cfg, Options{}, slog.New(slog.DiscardHandler))
		if err != nil {
			b.Fatal(err)
		}
		ask := func(b *testing.B, method, path string, body []byte) {
			reply := &httptest.ResponseRecorder{}
			if s.ServeHTTP(reply, httptest.NewRequest(method, "/api/v1/"+path, bytes.NewReader(body))); reply.Code != http.StatusOK {
				b.Fatalf("%s: status %d", path, reply.Code)
			}
		}
		ask(b, http.MethodPost, "ingest", snapshots(records))
		ask(b, http.MethodPost, "compact", nil)
		for _, path := range []string{"history?key=d7", "history?limit=0", "query?view=v", "query?view=v&limit=0"} {
			b.Run(fmt.Sprintf("%d/%s", records, path), func(b *testing.B) {
				for b.Loop() {
					ask(b, http.MethodGet, path, nil)
				}
			})
		}
		if err := s.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

func snapshots(count int) (lines []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	var versions [1000]int
	for n := range count {
		device := random.IntN(len(versions))
		versions[device] += random.IntN(5) / 4
		lines = fmt.Appendf(lines, `{"ts":%d,"device":"d%d","mode":%d,"temp":%.2f,"state":{"v":%d,"firmware":"4.1.5"}}`+"\n",
			1_750_000_000+n, device, n%2, 40*random.Float64(), versions[device])
	}
	return lines
}
