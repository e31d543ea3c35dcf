package cold

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"edgelog/internal/storage/manifest"
)

type Bucket = backend

func (t *Tiers) Bucket(url string) (Bucket, error) {
	tier, err := t.tier(url)
	if err != nil {
		return nil, err
	}
	return tier.bucket, nil
}

func (t *Tiers) SetTimeouts(answer, stall time.Duration) {
	t.timeouts = timeouts{answer: answer, stall: stall, patient: stall}
}

// SetDial replaces the network.
func (t *Tiers) SetDial(dial func(ctx context.Context, network, address string) (net.Conn, error)) {
	t.transport.Proxy, t.transport.DialContext = nil, dial
}

func (t *Tiers) SetBudgets(reserve func(int64) (func(), bool), count func(manifest.Traffic)) {
	t.meter.reserveDisk, t.meter.countTraffic = reserve, count
}

func (t *Tiers) SetTLS(config *tls.Config) { t.transport.TLSClientConfig = config }

func (t *Tiers) SetMountInfo(path string) { t.mountInfo = path }
