package cli_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTailFollowsAView(t *testing.T) {
	s := newSite(t)
	config := filepath.Join(t.TempDir(), "edgelog.toml")
	s.must(os.WriteFile(config, []byte(`[views.modes]
where = "device != 'other'"
stream = "logs"
changes_only = true
fields = [
  { label = "Mode", field = "mode", enum = { 0 = "Off", 1 = "On" } },
  { label = "Change", diff = { snapshot = "mode" } },
]`), 0o600))
	s.ingest(`{"ts":1740787200,"device":"pump-7","mode":0}` + "\n").exits(0)
	tail := s.command("tail", "--config", config, "--view", "modes", "-o", "csv").start()
	tail.prints("Off")
	s.ingest(`{"ts":1740787201,"device":"pump-7","mode":0}
{"ts":1740787202,"device":"other","mode":1}
{"ts":1740787203,"device":"pump-7","mode":1}
`).exits(0)
	tail.prints("On")
	tail.signal(os.Interrupt)
	s.sameLines(tail.exits(0), `Time,Device,Mode,Change
2025-03-01T00:00:00Z,pump-7,Off,'+ mode: 0
2025-03-01T00:00:03Z,pump-7,On,mode: 0 → 1
`)
}
