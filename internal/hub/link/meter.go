package link

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"edgelog/internal/uplink"
	"edgelog/internal/vfs"
)

const (
	usageFile = "hub-usage.json"
	// A power cut forgets at most this fraction of the daily limit.
	unsavedShare = 16
)

// A meter is the hub's daily budget, kept across restarts. With no limit it writes nothing.
type meter struct {
	*uplink.Budget
	path string
	log  *slog.Logger

	mutex sync.Mutex
	limit int64
	saved int64 // the total that is in the file
}

func newMeter(folder string, log *slog.Logger) *meter {
	var usage uplink.Usage
	path := filepath.Join(folder, usageFile)
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &usage) != nil {
		usage = uplink.Usage{}
	}
	return &meter{Budget: uplink.NewBudget(0, usage, time.Now), path: path, log: log, saved: usage.Total}
}

func (m *meter) setLimit(limit int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.limit = limit
	m.SetLimit(limit)
}

func (m *meter) saveIfGrown() { m.save(1.0 / unsavedShare) }

// save writes the usage if it has grown by more than a fraction of the limit.
func (m *meter) save(fraction float64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	usage := m.Usage()
	if m.limit == 0 || float64(usage.Total-m.saved) <= fraction*float64(m.limit) {
		return
	}
	m.saved = usage.Total
	text, _ := json.Marshal(usage) // it has only numbers
	if err := (vfs.FS{}).WriteFile(m.path, text); err != nil {
		m.log.Warn("cannot write down the hub's use of its daily limit", "error", err)
	}
}
