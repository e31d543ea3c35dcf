// Package hub keeps the tunnels of a fleet's gateways, and knows how each gateway is. Package link is the gateway's
// end, and package fleet makes answers of what comes through. All that a gateway sends is bounded and checked.
package hub

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/hub/tunnel"
	"edgelog/internal/vfs"
)

const (
	// folderName is in the hub's data folder.
	folderName = "hub"
	// DefaultQuietAfter is how long a gateway may be away before that is a problem.
	DefaultQuietAfter = 15 * time.Minute
	maxHandshakes     = 64
)

// Settings can change while the hub runs.
type Settings struct {
	Bucket     string
	QuietAfter time.Duration
}

// A Hub implements store.Gateways. It is safe for concurrent use.
type Hub struct {
	registry *Registry
	release  tunnel.Release
	log      *slog.Logger
	settings atomic.Pointer[Settings]
	started  time.Time
	stopped  time.Time // when the previous process last wrote seenFile, which stands in for when it stopped
	seenFile string

	handshakes *semaphore.Weighted

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mutex     sync.Mutex // guards what follows, and all of each gateway
	gateways  map[string]*gateway
	isUnsaved bool
}

// New makes a hub with no connection yet. Close it before the data folder.
func New(data string, registry *Registry, version string, settings Settings, log *slog.Logger) (*Hub, error) {
	if err := (vfs.FS{}).MakeFolder(filepath.Join(data, folderName)); err != nil {
		return nil, err
	}
	h := &Hub{registry: registry, release: tunnel.ThisRelease(version), log: log, started: time.Now(), seenFile: filepath.Join(data, folderName, "seen.json"),
		handshakes: semaphore.NewWeighted(maxHandshakes), gateways: map[string]*gateway{}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.Apply(settings)
	h.loadSeen()
	h.running.Go(h.keepUp)
	return h, nil
}

// IsFolderOfHub reports whether a hub has ever used a data folder.
func IsFolderOfHub(data string) bool {
	_, err := os.Stat(filepath.Join(data, folderName))
	return err == nil
}

// Apply replaces the settings.
func (h *Hub) Apply(settings Settings) { h.settings.Store(&settings) }

// Bucket is the URL of the gateways' cold tier, or empty.
func (h *Hub) Bucket() string { return h.settings.Load().Bucket }

// Enrolled lists the gateways that have a key, in order.
func (h *Hub) Enrolled() []string { return h.registry.Enrolled() }

// start runs work in the background, unless the hub is closed.
func (h *Hub) start(work func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.ctx.Err() == nil {
		h.running.Go(work)
	}
}

// Disconnect closes a gateway's tunnel, and so ends its requests. Call it after Registry.Revoke.
func (h *Hub) Disconnect(name string) {
	if s := h.sessionOf(name); s != nil {
		h.drop(s)
	}
}

// Close ends every tunnel.
func (h *Hub) Close() {
	h.mutex.Lock()
	h.cancel()
	var sessions []*session
	for _, g := range h.gateways {
		if g.session != nil {
			sessions = append(sessions, g.session)
		}
	}
	h.mutex.Unlock()
	var closing sync.WaitGroup // TLS may wait some seconds to say goodbye
	for _, s := range sessions {
		closing.Go(func() { h.drop(s) })
	}
	closing.Wait()
	h.running.Wait()
	h.saveSeen()
}
