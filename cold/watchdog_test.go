package cold

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFolderCallDoesNotStartAfterItsContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		started := false
		_, err := watched(ctx, new(watchedFolder), time.Minute, func(context.Context, func()) (struct{}, error) {
			started = true
			return struct{}{}, nil
		})
		synctest.Wait()
		if started || !errors.Is(err, context.Canceled) {
			t.Errorf("started is %v, and the error %v", started, err)
		}
	})
}
