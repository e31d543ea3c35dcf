package backoff

import (
	"context"
	"testing"
	"time"
)

func TestPausesDoubleUpToTheirLimits(t *testing.T) {
	for policy, seconds := range map[Policy][]int{
		{First: time.Second, Max: 5 * time.Second}:                                                    {1, 2, 4, 5, 5},
		{First: time.Second, Max: 9 * time.Second, EarlyMax: 2 * time.Second, Early: 5 * time.Second}: {1, 2, 2, 2, 4, 8, 9, 9},
	} {
		b := New(policy)
		for range 2 {
			for i, want := range seconds {
				if got, most := b.Next(), time.Duration(want)*time.Second; got > most || got < most*3/4 {
					t.Errorf("%+v: pause %d is %v, want up to a quarter less than %v", policy, i+1, got, most)
				}
			}
			b.Reset()
		}
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if b := New(Policy{First: time.Hour, Max: time.Hour}); b.Wait(ctx) {
		t.Error("it takes the context for live")
	}
}
