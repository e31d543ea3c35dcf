package receiver

import (
	"context"
	"net/http"

	"edgelog/internal/config"
	"edgelog/internal/uplink"
)

// ForHeartbeats makes a receiver that asks for a URL once at each Send.
func ForHeartbeats(to config.Destination, budget *uplink.Budget) Receiver[struct{}] {
	return heartbeats{&endpoint{link: &link{to: to, budget: budget}}}
}

type heartbeats struct{ *endpoint }

func (h heartbeats) Send(ctx context.Context, _ []struct{}) error {
	_, err := h.send(ctx, request{method: http.MethodGet})
	return err
}
