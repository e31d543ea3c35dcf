package api

import (
	"cmp"

	"edgelog/internal/parse"
	"edgelog/internal/text/charset"
	"edgelog/store"
)

// KeyHeader carries a request's idempotency key.
const KeyHeader = "Idempotency-Key"

// Ingest says how to read and where to store a body of records.
type Ingest = store.AppendOptions

// IngestParams are those of /api/v1/ingest.
var IngestParams = Params[Ingest]{
	{Name: "format", Choices: parse.Formats, Help: "read this `FORMAT`: auto, json, text, syslog, logfmt, csv, influx or lines (default auto)",
		Set: func(in *Ingest, v string) error { return SetChoice(&in.Format, v, parse.Formats) }},
	{Name: "pattern", Help: "take text lines apart with this `REGEXP`, whose named groups are their keys",
		Set: func(in *Ingest, v string) error { return setText(&in.Pattern, v) }},
	{Name: "encoding", Help: "read text in this `ENCODING`, such as windows-1252, gbk or utf-16le (default UTF-8)",
		Set: func(in *Ingest, v string) error { return cmp.Or(setText(&in.Encoding, v), charset.Check(v)) }},
	{Name: "profile", Help: "read every record by the profile `NAME`, or by none (default by each record's keys; see 'edgelog profiles')",
		Set: func(in *Ingest, v string) error { return setText(&in.Profile, v) }},
	{Name: "device", Short: "d", Help: "the device `ID` of records that name none (default the file's name, or stdin)",
		Set: func(in *Ingest, v string) error { return setText(&in.Device, v) }},
	{Name: "type", Help: "the device `TYPE` of records that name none",
		Set: func(in *Ingest, v string) error { return setText(&in.Type, v) }},
	{Name: "module", Help: "the `MODULE` of records that name none",
		Set: func(in *Ingest, v string) error { return setText(&in.Module, v) }},
	{Name: "stream", Help: "store in this `STREAM` (default " + store.DefaultStream + ")",
		Set: func(in *Ingest, v string) error { return setText(&in.Stream, v) }},
	{Name: "timezone", Help: "the `ZONE` of stamps that name none (default the machine's)",
		Set: func(in *Ingest, v string) error { return setZone(&in.Zone, v) }},
	{Name: "time_format", Help: "read stamps with this strftime `FORMAT` or Go layout first",
		Set: func(in *Ingest, v string) error { return setText(&in.TimeFormat, v) }},
	keyParam("time", "time", func(k *parse.Keys) *string { return &k.Time }),
	keyParam("device", "device id", func(k *parse.Keys) *string { return &k.Device }),
	keyParam("type", "device type", func(k *parse.Keys) *string { return &k.Type }),
	keyParam("level", "level", func(k *parse.Keys) *string { return &k.Level }),
	keyParam("module", "module", func(k *parse.Keys) *string { return &k.Module }),
	keyParam("msg", "message", func(k *parse.Keys) *string { return &k.Msg }),
	keyParam("seq", "sequence number", func(k *parse.Keys) *string { return &k.Seq }),
	{Name: "idempotency_key", Help: "name this input `KEY`, so that running the command again stores only what is missing",
		Set: func(in *Ingest, v string) error { return setText(&in.IdempotencyKey, v) }},
	// These are for a client that sends a long input in parts.
	{Name: "context", Set: func(in *Ingest, v string) error { return setText((*string)(&in.Context), v) }},
	{Name: "device_is_default", Kind: Switch, Set: func(in *Ingest, v string) error { return setSwitch(&in.IsDeviceDefault, v) }},
	{Name: "may_grow", Kind: Switch, Set: func(in *Ingest, v string) error { return setSwitch(&in.MayGrow, v) }},
	{Name: "only_known", Kind: Switch, Set: func(in *Ingest, v string) error { return setSwitch(&in.OnlyKnown, v) }},
	{Name: "check_dates", Kind: Switch, Set: func(in *Ingest, v string) error { return setSwitch(&in.CheckDates, v) }},
}

func keyParam(part, meaning string, key func(*parse.Keys) *string) Param[Ingest] {
	return Param[Ingest]{Name: part + "_key", Help: "take the " + meaning + " from this `KEY`",
		Set: func(in *Ingest, v string) error { return setText(key(&in.Keys), v) }}
}
