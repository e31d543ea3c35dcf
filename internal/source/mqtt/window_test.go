package mqtt

import (
	"testing"
	"time"
)

func TestWindowShrinksToAStalledBrokerAndNeverGrowsPastTheUsual(t *testing.T) {
	w, now := newWindow(mqtt311, 0), time.Now()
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

func TestAnnouncedLimitIsBelievedOnlyIfTheBrokerKeepsToIt(t *testing.T) {
	const announced = 32
	// syncs counts those for ten bursts of 320 messages, from a broker that keeps so many in flight.
	syncs := func(limit int) (hurried, probed int) {
		w, now := newWindow(mqtt5, announced), time.Now()
		for range 10 {
			for left := 320; left > 0; {
				count, hurry := min(limit, left), false
				for range count {
					hurry = w.received(now) || hurry
				}
				if hurry {
					hurried++
				} else if w.probe() {
					probed++
				}
				w.acked(count, now)
				if left -= count; left == 0 {
					w.answered()
				}
			}
		}
		return hurried, probed
	}
	if hurried, probed := syncs(announced); hurried != 99 || probed != 1 {
		t.Errorf("a broker that keeps to it got %d syncs at once and %d after a silence, want 99 and 1", hurried, probed)
	}
	if hurried, probed := syncs(receiveMaximum); hurried != 0 || probed != maxProbes {
		t.Errorf("a broker that sends more got %d syncs at once and %d after a silence, want 0 and %d", hurried, probed, maxProbes)
	}
}

func TestTrickleIsNotTakenForALimitForLong(t *testing.T) {
	const messages, interval = 1000, 200 * time.Millisecond
	for _, d := range []dialect{mqtt311, mqtt5} {
		w, now := newWindow(d, 0), time.Now()
		w.received(now)
		if !w.probe() {
			t.Fatal("the first message was not probed")
		}
		w.acked(1, now) // and from here on, each message happens to come before the answer to our ping
		syncs, unacked := 0, 0
		for range messages {
			now, unacked = now.Add(interval), unacked+1
			if w.received(now) {
				w.acked(unacked, now)
				syncs, unacked = syncs+1, 0
			}
		}
		if most := messages/usualWindow + 10; syncs > most {
			t.Errorf("MQTT %s: %d syncs for %d messages, want at most %d", d, syncs, messages, most)
		}
	}
}

func TestRealLimitOutlastsItsRetests(t *testing.T) {
	const limit, rounds, roundTime = 5, 1000, 10 * time.Millisecond
	w, now := newWindow(mqtt311, 0), time.Now()
	var waited time.Duration
	for range rounds {
		hurry := false
		for range limit {
			hurry = w.received(now)
		}
		if !hurry {
			waited, now = waited+w.probeDelay(), now.Add(w.probeDelay())
			if w.probeDelay() == 0 || !w.probe() {
				t.Fatal("the broker was left waiting for the usual sync")
			}
		}
		now = now.Add(roundTime)
		w.acked(limit, now)
	}
	if w.size != limit || waited > rounds*roundTime/20 {
		t.Errorf("the size is %d, and the broker waited %v in all", w.size, waited)
	}
}
