package cold

import (
	"edgelog/internal/storage/manifest"
)

// A meter applies the gateway's budgets.
type meter struct {
	reserveDisk  func(bytes int64) (done func(), ok bool)
	countTraffic func(manifest.Traffic)
}

func (m *meter) reserve(bytes int64) (done func(), ok bool) {
	if m.reserveDisk != nil {
		return m.reserveDisk(bytes)
	}
	return func() {}, true
}
