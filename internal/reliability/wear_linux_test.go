package reliability

import (
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"edgelog/bench/drive"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

// written counts the bytes that the volume's device has taken, once all that is pending has reached it.
func (v *volume) written() int64 {
	written, err := drive.DeviceWritten(v.dir)
	testkit.Need(v.t, "the device's counters", err)
	return written
}

// maxTrickleBytes is the bound that docs/reference/reliability.md publishes.
const maxTrickleBytes = 6 << 10

func TestFlashWritesOfATrickle(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	v := newVolume(t)
	serve, sent := site{t: t, data: v.path()}.serve(), new(ledger)
	testkit.Check(t, serve.ingest(sent, "logs", 1))
	records, before := rounds("", 200, 1500), v.written()
	for range records {
		testkit.Check(t, serve.ingest(sent, "logs", 1))
		if testkit.IsLong() {
			time.Sleep(time.Second / 5)
		}
	}
	each := (v.written() - before) / int64(records)
	t.Log(each, "bytes written for each of", records, "records")
	if each > maxTrickleBytes || each < 4096 {
		t.Errorf("that is not between a page and %d", maxTrickleBytes)
	}
}

func TestNoWritesWhenIdle(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, bucket := range []string{"up", "down"} {
		t.Run("bucket "+bucket, func(t *testing.T) {
			t.Parallel()
			v := newVolume(t)
			coldURL, keys := s3test.Start(t)
			if bucket == "down" {
				outage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
				t.Cleanup(outage.Close)
				coldURL = "s3://logs/edge?region=us-east-1&endpoint=" + outage.URL
			}
			s := site{t: t, data: v.path(), env: []string{"AWS_ACCESS_KEY_ID=" + keys.ID, "AWS_SECRET_ACCESS_KEY=" + keys.Secret}}
			s.exits(0, batch{0, 5000}.body(), "ingest")
			s.exits(0, "", "compact")
			serve := s.serve("--cold", coldURL, "--retention", "1y")
			testkit.Check(t, serve.post("ingest", "a record of today, which stays in the log\n"))
			if bucket == "up" {
				testkit.Check(t, serve.post("flush", ""))
			}
			testkit.Eventually(t, "the upload to end or fail", func() bool {
				status := serve.status()
				return bucket == "up" && status.ColdSegments > 0 || bucket == "down" && len(status.Problems) > 0
			})
			v.remount("noatime") // reading is not writing
			before, files, idle := v.written(), changeTimes(t, v.dir), time.Duration(rounds("", 4, 600))*time.Second
			time.Sleep(idle)
			if after := changeTimes(t, v.dir); v.written() != before || !maps.Equal(files, after) {
				t.Errorf("%d bytes were written in %v, and the files went from\n%v to\n%v", v.written()-before, idle, files, after)
			}
			serve.status() // it was running all along
		})
	}
}

func changeTimes(t *testing.T, dir string) map[string]time.Time {
	times := map[string]time.Time{}
	testkit.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			times[path] = info.ModTime()
		}
		return err
	}))
	return times
}
