package compact_test

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/manifest"
	"edgelog/store"
)

// serve is run for a gateway that restarts.
type serve struct {
	*gateway
	stop func()
}

func (g *gateway) serve(coldURL string) *serve { return &serve{g, g.run(coldURL)} }

// end is for defer, which would take stop as it was at the start.
func (s *serve) end() { s.stop() }

// restart closes cleanly, and changes the folder meanwhile if asked to.
func (s *serve) restart(meanwhile func()) {
	s.stop()
	if s.close(); meanwhile != nil {
		meanwhile()
	}
	s.open()
	s.stop = s.run(s.options.ColdURL)
}

// cutPower loses all that a clean close would have saved. It needs a bubble.
func (s *serve) cutPower(outage time.Duration) {
	synctest.Wait()
	image := s.dir + ".image"
	s.check(os.CopyFS(image, os.DirFS(s.dir)))
	s.restart(func() {
		s.check(os.RemoveAll(s.dir))
		s.check(os.Rename(image, s.dir))
		time.Sleep(outage)
	})
}

func (g *gateway) setStream(name string, stream compact.Stream) {
	streams := map[string]compact.Stream{} // a running compactor still reads the old map
	maps.Copy(streams, g.options.Streams)
	streams[name], g.options.Streams = stream, streams
}

// send appends one record of a device, stamped that long ago.
func (g *gateway) send(stream, device string, age time.Duration) {
	line := fmt.Sprintf(`{"ts":%q,"device":%q}`, time.Now().Add(-age).UTC().Format(time.RFC3339Nano), device)
	must(g.db.Append(g.Context(), strings.NewReader(line), store.AppendOptions{Stream: stream}))
}

// wantDevices checks that queries, devices and status all have one record of each, and no other.
func (g *gateway) wantDevices(want ...string) {
	g.Helper()
	var listed []string
	incomplete := must(g.db.Devices(g.Context(), "", func(d store.Device) error {
		for range d.Records {
			listed = append(listed, d.ID)
		}
		return nil
	}))
	lines, gaps := g.query()
	status := must(g.db.Status(g.Context()))
	for _, device := range want {
		if !strings.Contains(strings.Join(lines, ""), `"`+device+`"`) {
			g.Fatalf("no record of %s among %q", device, lines)
		}
	}
	if fmt.Sprint(listed) != fmt.Sprint(want) || len(lines) != len(want) || status.Records != int64(len(want)) ||
		status.Devices != int64(len(want)) || len(incomplete)+len(gaps) > 0 {
		g.Fatalf("want %v; devices %v, %d records, status %+v, incomplete %q %q", want, listed, len(lines), status, incomplete, gaps)
	}
}

func (g *gateway) objects(url string) []manifest.Object {
	return must(g.tiers.List(g.Context(), cold.HomeOf(url, g.options.Gateway)))
}

func (g *gateway) wantObjects(url string, want int) {
	g.Helper()
	if objects := g.objects(url); len(objects) != want {
		g.Fatalf("the tier has %v, want %d objects", objects, want)
	}
}

// noise makes a body of 1,000 numbered records that compress to about 100 kB.
func noise(batch int, at time.Time) *strings.Reader {
	var body strings.Builder
	random, blob := rand.NewChaCha8([32]byte{byte(batch), byte(batch >> 8)}), make([]byte, 100)
	for i := range 1000 {
		_, _ = random.Read(blob)
		fmt.Fprintf(&body, `{"ts":%d,"device":"pump-%d","n":%d,"blob":"%s"}`+"\n", at.Unix()+int64(batch), i%7, batch*1000+i, hex.EncodeToString(blob))
	}
	return strings.NewReader(body.String())
}

// sizeOf counts a folder's files and their bytes, by other means than the store does.
func sizeOf(dir string) (files int, bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files, bytes = files+1, bytes+info.Size()
			}
		}
		return nil
	})
	return files, bytes
}

// watchDisk samples the folder on the real clock, and fails the test if it was ever over its budget.
func (g *gateway) watchDisk() (stop func()) {
	var done atomic.Bool
	var watcher sync.WaitGroup
	var peak int64
	watcher.Go(func() {
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			_, first := sizeOf(g.dir)
			_, second := sizeOf(g.dir) // one walk can see a file before its rename and after
			peak = max(peak, min(first, second))
		}
	})
	return func() {
		done.Store(true)
		if watcher.Wait(); peak > g.options.Disk || peak < g.options.Disk/2 {
			g.Errorf("the folder peaked at %d bytes, with a budget of %d", peak, g.options.Disk)
		}
	}
}
