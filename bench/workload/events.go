package workload

import (
	"slices"
	"strings"
	"sync"
)

// An event is something that firmware logs. Its text has these holes:
// {n} a small count, {ms} a long-tailed number, {f} a decimal, {addr} an address, {host} a server,
// {task} a task's name, {seq} a rising id and {fault} one of faultCodes codes.
type event struct {
	perMille            int
	level, module, text string
}

const faultCodes = 256

var events = []event{
	{205, "info", "telemetry", "report {seq} queued, {n} readings, {ms} bytes"},
	{150, "info", "uplink", "broker acknowledged packet {seq} in {ms} ms"},
	{125, "info", "supervisor", "alive"},
	{100, "debug", "adc", "channel {n} settled at {f} after {n} conversions"},
	{85, "debug", "rs485", "slave {n} answered function 3 with {n} words in {ms} us"},
	{70, "debug", "rtos", "stack of {task} has {ms} words to spare"},
	{50, "info", "control", "setpoint reached, holding at {f}"},
	{42, "debug", "pm", "radio off for {ms} ms, next wake by {task}"},
	{34, "info", "sntp", "offset {f} ms against {host}, stratum {n}"},
	{28, "info", "shadow", "desired state version {ms} applied to {task}"},
	{24, "info", "tls", "session with {host} resumed"},
	{20, "info", "update", "no newer image on {host}, checking again in {ms} s"},
	{18, "warn", "wifi", "roaming: access point {n} is weak, scan took {ms} ms"},
	{14, "warn", "uplink", "outbox holds {ms} messages, slowing reports"},
	{11, "warn", "adc", "reading {f} on channel {n} is implausible and was skipped"},
	{8, "warn", "control", "Temperatur über Grenzwert: {f} °C"},
	{6, "error", "uplink", "timeout waiting for {host} after {ms} ms, retry {n}"},
	{5, "error", "rs485", "bad checksum from slave {n}, frame dropped"},
	{4, "error", "nvs", "cannot erase the page at {addr} for {task}"},
	{1, "fatal", "panic", "{task} stopped with code={fault} at {addr}, restarting"},
}

var (
	tasks = []string{"main", "sampler", "netif", "outbox", "console", "motor", "ble_host", "updater"}
	hosts = []string{"broker-1.plant.example", "broker-2.plant.example", "172.16.0.1", "hub.plant.example"}
)

// A script is an event cut at its holes: text, hole, text, ..., text.
type script struct {
	event
	pieces []string
}

// lottery holds each event once for every thousandth of the records that it makes up.
var lottery = sync.OnceValue(func() (tickets []*script) {
	for _, e := range events {
		s := &script{e, strings.Split(strings.ReplaceAll(e.text, "}", "{"), "{")}
		tickets = append(tickets, slices.Repeat([]*script{s}, e.perMille)...)
	}
	return tickets
})

func (f *fleet) anyEvent() *script { return pick(f, lottery()) }

func pick[T any](f *fleet, choices []T) T { return choices[f.rand.IntN(len(choices))] }

func (e event) isFailure() bool { return e.level == "error" || e.level == "fatal" }

func (f *fleet) appendMessage(out []byte, d *device, s *script) []byte {
	for i := 1; i < len(s.pieces); i += 2 {
		out = f.appendHole(append(out, s.pieces[i-1]...), d, s.pieces[i])
	}
	return append(out, s.pieces[len(s.pieces)-1]...)
}

func (f *fleet) appendHole(out []byte, d *device, hole string) []byte {
	switch hole {
	case "n":
		return appendInt(out, "", 1+min(f.rand.IntN(12), f.rand.IntN(12)))
	case "ms":
		return appendInt(out, "", 20+int(180*f.rand.ExpFloat64()))
	case "f":
		return appendFixed(out, "", 3600+f.around(900), 100)
	case "addr":
		return appendHex(out, "0x0802", 64*f.rand.Uint64N(700), 4)
	case "host":
		return append(out, pick(f, hosts)...)
	case "task":
		return append(out, pick(f, tasks)...)
	case "seq":
		return appendInt(out, "", d.seq%65536)
	case "fault":
		return appendFault(out, f.rand.IntN(faultCodes))
	}
	panic("workload: an event has the unknown hole " + hole)
}

// appendFault has a fixed width, so that a search for a whole word and one for a substring agree.
func appendFault(out []byte, code int) []byte {
	return appendHex(out, "E", uint64(code%faultCodes*229), 4)
}
