package alert

import (
	"maps"
	"math"
	"time"

	"github.com/zeebo/xxh3"
)

// A device whose records all arrive equally late has a wrong clock. Records that waited somewhere, or that
// are imported, come in a rush, so each is less late than the one before.
const (
	lagToleranceSeconds = 2
	steadySeconds       = 3
	steadyRecords       = 3
	// minSkewSeconds is the least that a clock is corrected by. Less may be the network.
	minSkewSeconds = 5
)

// A device is what all the rules know of one.
type device struct {
	name   string // only once a rule remembers something of it
	newest int64  // the time of its newest record on which a when rule had a verdict

	skew       int32  // the seconds by which its clock is behind the gateway's
	lag        int32  // the seconds by which its latest records were late,
	lagSince   uint16 // the second at which the first of those arrived, cut short to keep a device in 40 bytes,
	lagRecords uint8  // and how many they are

	states, watches uint16 // the when rules and the silent rules that have an entry for it
}

func keyOf(id []byte) key { return key(xxh3.Hash(id)) }

func (d *device) isUsed() bool { return d.states > 0 || d.watches > 0 }

// correctTime updates the estimate of how far the device's clock is behind, and corrects a record's stamp by it. It gives
// the record's time by the gateway's clock, never later than its arrival, and how old it was when it arrived.
// Received is in seconds; stamp and now are in nanoseconds.
func (d *device) correctTime(stamp, received, now int64) (at int64, age time.Duration) {
	const second = int64(time.Second)
	lag := toInt32(received - stamp/second)
	if d.lagRecords == 0 || !isNear(lag, d.lag) {
		d.lag, d.lagSince, d.lagRecords = lag, uint16(received), 0
	}
	d.lagRecords = min(d.lagRecords+1, steadyRecords)
	isSteady := d.lagRecords == steadyRecords && uint16(received)-d.lagSince >= steadySeconds
	if isSteady || lag < d.skew {
		d.setSkew(int64(lag))
	}

	arrival := min(now, (received+1)*second-1)
	if d.skew > 0 && isNear(lag, d.skew) {
		return arrival, 0
	}
	return min(arrival, stamp+int64(d.skew)*second), time.Duration(int64(lag)-int64(d.skew)) * time.Second
}

func (d *device) setSkew(seconds int64) {
	if d.skew = toInt32(seconds); d.skew < minSkewSeconds {
		d.skew = 0
	}
}

func isNear(a, b int32) bool { return max(int64(a)-int64(b), int64(b)-int64(a)) <= lagToleranceSeconds }

func toInt32(n int64) int32 { return int32(min(max(n, math.MinInt32), math.MaxInt32)) }

// jump moves every time of day along with the gateway's clock, so that no span between two of them changes.
func (st *state) jump(by time.Duration) {
	st.wall, st.started, st.emitted = st.wall+int64(by), st.started+int64(by), 0
	seconds := int64(by.Round(time.Second) / time.Second)
	for k, d := range st.devices {
		if d.newest != 0 {
			d.newest += int64(by)
		}
		// The device's clock stayed where it was. If it has none, its next record takes this back.
		d.setSkew(int64(min(d.lag, d.skew)) + seconds)
		d.lag, d.lagRecords = toInt32(int64(d.lag)+seconds), 0
		st.devices[k] = d
	}
	for _, r := range st.rules {
		for k, a := range r.alerts {
			a.since, a.last = a.since+int64(by), a.last+int64(by)
			r.alerts[k] = a
		}
		for k, w := range r.watches {
			if w.untold != announced {
				w.since += int64(by)
				r.watches[k] = w
			}
		}
		if r.Storm.Since != 0 {
			r.Storm.Since += int64(by)
		}
	}
	for i := range st.mutes {
		st.mutes[i].Until = st.mutes[i].Until.Add(by)
	}
}

// makeRoomForDevice forgets, once they are many, the devices of which only the clock is known.
func (st *state) makeRoomForDevice() {
	most := int(st.maxBytes / 3 / deviceBytes)
	if len(st.devices) >= max(most, st.sweepAt) {
		maps.DeleteFunc(st.devices, func(_ key, d device) bool { return !d.isUsed() })
		st.sweepAt = len(st.devices) + most/4
		st.measure()
	}
	st.bytes += deviceBytes
}

// use notes that a rule now has an entry for a sighting's device.
func (st *state) use(r *rule, s *sighting) {
	d := st.devices[s.key]
	if d.name == "" {
		d.name = string(s.device)
	}
	if r.kind == When {
		d.states++
	} else {
		d.watches++
	}
	st.devices[s.key] = d
}
