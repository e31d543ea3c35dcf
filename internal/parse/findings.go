package parse

import "cmp"

// Findings tell the user how an input was read, so that a wrong reading shows and can be corrected.
type Findings struct {
	Profile   string `json:"profile,omitempty"`    // the first that fitted a record
	DeviceKey string `json:"device_key,omitempty"` // the first key that gave a device
	TimeKey   string `json:"time_key,omitempty"`
	// LikelyDeviceKey may name the device of records that had none, but is too weak a sign to be used unasked.
	LikelyDeviceKey string `json:"likely_device_key,omitempty"`
	NotUTF8         bool   `json:"not_utf8,omitempty"` // some text is in another encoding, and was kept as it is
}

// Add takes in the findings of a later part of the input.
func (f *Findings) Add(later Findings) {
	f.Profile, f.NotUTF8 = cmp.Or(f.Profile, later.Profile), f.NotUTF8 || later.NotUTF8
	f.DeviceKey, f.TimeKey = cmp.Or(f.DeviceKey, later.DeviceKey), cmp.Or(f.TimeKey, later.TimeKey)
	f.LikelyDeviceKey = cmp.Or(f.LikelyDeviceKey, later.LikelyDeviceKey)
}
