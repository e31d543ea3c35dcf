package mqtt

import (
	"testing"
	"time"
)

func TestWindowShrinksToAStalledBrokerAndNeverGrowsPastTheUsual(t *testing.T) {
	w, now := newWindow(mqtt311), time.Now()
	round := func(messages int, pause time.Duration, stalled bool) (hurriedAt int) {
		for i := range messages {
			if w.received(now) && hurriedAt == 0 {
				hurriedAt = i + 1
			}
		}
		now = now.Add(pause)
		if w.acked(messages, now); !stalled {
			w.answered()
		}
		return hurriedAt
	}
	got := [...]int{round(300, 0, false), round(20, 0, false), round(5, time.Minute, false), round(5, time.Minute, true),
		round(5, 0, false), round(30, 0, false), round(20, 0, false)}
	if want := [...]int{20, 20, 0, 0, 5, 5, 20}; got != want {
		t.Errorf("hurried at %v, want %v", got, want)
	}
}
