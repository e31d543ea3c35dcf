package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// A fleet is the devices of a workload and its clock.
type fleet struct {
	rand    *rand.Rand
	devices []device
	start   time.Time
	step    int64 // milliseconds between records, on average
	ticks   int64
	scratch []byte
}

// A device's readings are whole numbers of their smallest unit, which are cheap to print.
type device struct {
	number   int
	kind     *kind
	identity string // the members that name it
	build    string // the members that never change, up to the inside of "net"
	booted   int64  // Unix seconds
	seq      int
	heap     int
	temp     int // tenths of a degree
	battery  int // microvolts
	rssi     int
	counter  int
}

// A kind of device has a running total and a noisy gauge of its own.
type kind struct {
	name, counter, gauge string
	usual, noise         int // of the gauge, in hundredths
	temp                 int
}

var kinds = []kind{
	{"pump", "litres", "bar", 420, 30, 410},
	{"meter", "energy_wh", "volts", 23000, 250, 240},
	{"chiller", "run_s", "amps", 1150, 90, 45},
	{"door", "openings", "lock_v", 1210, 8, 190},
	{"scale", "weighings", "load_kg", 8200, 3000, 210},
	{"tracker", "metres", "hdop", 140, 60, 160},
}

func deviceID(number int) string {
	return fmt.Sprintf("%s-%05d", kinds[number%len(kinds)].name, number)
}

// untypedID names a device whose records have no type.
func untypedID(number int) string { return fmt.Sprintf("node%05d", number) }

// TypeOf gives the type in the records of a device, or nothing if they have none.
func TypeOf(device string) string {
	if kind, _, typed := strings.Cut(device, "-"); typed {
		return kind
	}
	return ""
}

func deviceIP(number int) string {
	return fmt.Sprintf("172.%d.%d.%d", 16+number/62500, number/250%250, 2+number%250)
}

func newFleet(w Workload) *fleet {
	f := &fleet{
		rand:    rand.New(rand.NewPCG(w.Seed, 0)),
		devices: make([]device, w.Devices),
		step:    max(1, w.Span.Milliseconds()/int64(max(1, w.Records))),
	}
	f.start = w.End.Add(-time.Duration(f.step*int64(w.Records)) * time.Millisecond)
	for number := range f.devices {
		f.devices[number] = f.newDevice(number)
	}
	return f
}

func (f *fleet) newDevice(number int) device {
	r, kind := f.rand, &kinds[number%len(kinds)]
	return device{
		number:   number,
		kind:     kind,
		identity: fmt.Sprintf(`"device":%q,"type":%q`, deviceID(number), kind.name),
		build: fmt.Sprintf(`"firmware":"4.%d.%d","board":"%s-r%d","zone":"hall-%c/line-%d","net":{"ip":%q,"mac":"7c:df:a1:%02x:%02x:%02x"`,
			1+r.IntN(2), r.IntN(6), []string{"esp32s3", "nrf5340", "stm32h7"}[number%3], 1+r.IntN(3), 'a'+r.IntN(5), 1+r.IntN(8),
			deviceIP(number), r.IntN(256), r.IntN(256), r.IntN(256)),
		booted:  f.start.Unix() - r.Int64N(40*86400),
		seq:     r.IntN(500_000),
		heap:    90_000 + 8*r.IntN(8000),
		temp:    kind.temp + f.around(40),
		battery: 3_400_000 + r.IntN(750_000),
		rssi:    -48 - r.IntN(40),
		counter: r.IntN(9_000_000),
	}
}

// tick gives the next record's time. No two are equal, so "the newest 100" has one answer.
func (f *fleet) tick() time.Time {
	f.ticks++
	return f.start.Add(time.Duration((f.ticks-1)*f.step+f.rand.Int64N(f.step)) * time.Millisecond)
}

// anyDevice favours low numbers: the busiest hundredth of the devices send a tenth of the records.
func (f *fleet) anyDevice() *device {
	u := f.rand.Float64()
	return &f.devices[int(u*u*float64(len(f.devices)))]
}

// around gives a number between -spread and spread, most often near 0.
func (f *fleet) around(spread int) int { return f.rand.IntN(spread+1) - f.rand.IntN(spread+1) }

// age moves a device's readings on by one record.
func (f *fleet) age(d *device) {
	d.seq++
	d.counter += f.rand.IntN(12)
	d.temp += f.around(2) + (d.kind.temp-d.temp)/50
	if d.battery -= f.rand.IntN(60); d.battery < 3_100_000 {
		d.battery = 4_150_000
	}
	if f.rand.IntN(6) == 0 {
		d.heap += 8 * f.around(60)
	}
}

func appendInt(out []byte, before string, n int) []byte {
	return strconv.AppendInt(append(out, before...), int64(n), 10)
}

// appendFixed spells n tenths or hundredths, for a unit of 10 or 100.
func appendFixed(out []byte, before string, n, unit int) []byte {
	if out = append(out, before...); n < 0 {
		out, n = append(out, '-'), -n
	}
	out = append(appendInt(out, "", n/unit), '.')
	for unit /= 10; unit > 0; unit /= 10 {
		out = append(out, byte('0'+n/unit%10))
	}
	return out
}

func appendHex(out []byte, before string, n uint64, digits int) []byte {
	out = append(out, before...)
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		out = append(out, "0123456789abcdef"[n>>shift&15])
	}
	return out
}

// appendStamp spells a UTC time to the millisecond. Only time.RFC3339 itself is quick to format.
func appendStamp(out []byte, before string, at time.Time) []byte {
	out = at.AppendFormat(append(out, before...), time.RFC3339)
	ms := at.Nanosecond() / 1e6
	return append(out[:len(out)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

func appendAll(out []byte, parts ...string) []byte {
	for _, part := range parts {
		out = append(out, part...)
	}
	return out
}
