package cold

import (
	"context"
	"net"
	"time"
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
