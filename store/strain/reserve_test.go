package strain

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAReservePassesOnlyFromAHolderThatEndsOrIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := NewReserve(), time.Now()
		first := r.Take(t.Context())
		go func() {
			for range 5 {
				time.Sleep(stuckAfter / 2)
				first.Moved()
			}
			first.End()
		}()
		stuck := r.Take(t.Context())
		if waited := time.Since(start); waited != 5*stuckAfter/2 {
			t.Errorf("waited %v for one that moved", waited)
		}
		start = time.Now()
		r.Take(t.Context())
		if stuck.End(); time.Since(start) != stuckAfter || !r.IsHeld() {
			t.Errorf("waited %v for one that was stuck; held: %t", time.Since(start), r.IsHeld())
		}
	})
}
