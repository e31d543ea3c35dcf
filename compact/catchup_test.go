package compact

import (
	"context"
	"log/slog"
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestAClientWhoLeavesDoesNotPutOffTheNextListing(t *testing.T) {
	u, tries := catchUp{busy: semaphore.NewWeighted(1)}, 0
	leaving, leave := context.WithCancel(t.Context())
	defer leave()
	for _, ctx := range []context.Context{leaving, t.Context()} {
		u.try(ctx, slog.New(slog.DiscardHandler), func() bool { return true }, func(ctx context.Context) error {
			tries++
			leave()
			return ctx.Err()
		})
	}
	if tries != 2 {
		t.Errorf("the tier was tried %d times", tries)
	}
}
