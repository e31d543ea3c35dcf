package uplink

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestBothDirectionsAndTheirHeadersAreCharged(t *testing.T) {
	budget := NewBudget(0, Usage{}, time.Now)
	near, far := net.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, far, 3000)
		_, _ = far.Write([]byte("ok"))
		_ = far.Close()
	}()
	conn := budget.Count(near)
	_, _ = conn.Write(make([]byte, 3000))
	_, _ = io.ReadAll(conn)
	if got, want := budget.Usage().Total, int64(connectionBytes+3002+4*headerBytes); got != want {
		t.Errorf("charged %d bytes, want %d", got, want)
	}
}

func TestTheLimitHoldsUntilMidnightAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(18 * time.Hour)
		budget := NewBudget(1000, Usage{}, time.Now)
		budget.Add(900)
		budget = NewBudget(1000, budget.Usage(), time.Now)
		if !budget.Allows(100) || budget.Allows(101) || budget.UntilNextDay() != 6*time.Hour {
			t.Fatalf("after a restart: %+v, with %v left", budget.Usage(), budget.UntilNextDay())
		}
		time.Sleep(6 * time.Hour)
		if !budget.Allows(1000) || budget.Usage().Total != 900 {
			t.Errorf("at midnight: %+v", budget.Usage())
		}
	})
}

func TestAClockThatGoesBackBeginsADayOnlyAfterADayOfRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(1000, Usage{}, time.Now)
		budget.Add(1000)
		for boot := range 4 {
			budget = NewBudget(1000, budget.Usage(), func() time.Time { return time.Unix(0, 0) })
			if left := budget.UntilNextDay(); budget.Allows(1) || left != time.Duration(4-boot)*6*time.Hour {
				t.Fatalf("boot %d: %+v, with %v left", boot, budget.Usage(), left)
			}
			time.Sleep(6 * time.Hour)
		}
		if !budget.Allows(1000) {
			t.Errorf("after 24 hours of running: %+v", budget.Usage())
		}
	})
}
