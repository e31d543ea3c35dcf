package config

import (
	"edgelog/internal/parse"
	"edgelog/internal/parse/profile"
	"edgelog/store"
)

// Keys say where records keep their parts, and how they spell times. Streams and sources have them.
type Keys struct {
	TimeKey    string `toml:"time_key,omitempty"`
	DeviceKey  string `toml:"device_key,omitempty"`
	TypeKey    string `toml:"type_key,omitempty"`
	LevelKey   string `toml:"level_key,omitempty"`
	ModuleKey  string `toml:"module_key,omitempty"`
	MsgKey     string `toml:"msg_key,omitempty"`
	SeqKey     string `toml:"seq_key,omitempty"`
	TimeFormat string `toml:"time_format,omitempty"`
	Timezone   Zone   `toml:"timezone,omitempty"`
}

func (k Keys) reading() store.Reading {
	return store.Reading{Zone: k.Timezone.location(), TimeFormat: k.TimeFormat, Keys: parse.Keys{Time: k.TimeKey, Device: k.DeviceKey,
		Type: k.TypeKey, Level: k.LevelKey, Module: k.ModuleKey, Msg: k.MsgKey, Seq: k.SeqKey}}
}

// A Reading says how a source's records are read, and where they go.
type Reading struct {
	Stream   string `toml:"stream,omitempty"` // if empty, the routes choose
	Format   string `toml:"format,omitempty"`
	Pattern  string `toml:"pattern,omitempty"`
	Encoding string `toml:"encoding,omitempty"`
	Profile  string `toml:"profile,omitempty"`
	Device   string `toml:"device,omitempty"`
	Type     string `toml:"type,omitempty"`
	Keys
}

// Options are the same settings, for the parser.
func (r Reading) Options(profiles *profile.Set) parse.Options {
	keys := r.reading()
	return parse.Options{Format: parse.Format(r.Format), Pattern: r.Pattern, Encoding: r.Encoding, Device: r.Device, Type: r.Type,
		Profile: r.Profile, Profiles: profiles, Keys: keys.Keys, Zone: keys.Zone, TimeFormat: keys.TimeFormat}
}

// Check says what is wrong with the settings.
func (r Reading) Check() error {
	options := r.Options(nil)
	options.Profile = "" // see loadProfiles
	if err := options.Check(); err != nil || r.Stream == "" {
		return err
	}
	return store.CheckStreamName(r.Stream)
}
