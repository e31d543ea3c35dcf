package api

import (
	"net/url"
	"slices"
	"time"

	"edgelog/internal/text/units"
	"edgelog/store"
)

// An Export asks for the records that a destination lacks.
type Export struct {
	To             string     // a URL like a cold tier's; if empty, every configured export
	Format         string     // if empty, the one that the destination has, or else parquet
	Filter         url.Values // of FilterParams. The destination keeps it, so it is not decoded yet
	ColdLimit      int64
	SkipUnreadable bool
	AllowPlain     bool
}

// NewExport gives a request with the defaults.
func NewExport() Export { return Export{Filter: url.Values{}, ColdLimit: DefaultColdLimit} }

// Options are the request as the store takes it.
func (e Export) Options() store.ExportOptions {
	options := store.ExportOptions{To: e.To, Format: store.ExportFormat(e.Format), ColdLimit: e.ColdLimit, SkipUnreadable: e.SkipUnreadable, AllowPlain: e.AllowPlain}
	if len(e.Filter) > 0 {
		options.Filter = store.ExportFilter{Name: e.Filter.Encode(), Query: func(started time.Time) (store.Query, error) {
			q := NewQuery(started)
			err := FilterParams.Decode(e.Filter, q)
			return q.Query, err
		}}
	}
	return options
}

// ExportFormats are the kinds of file.
var ExportFormats = []string{"parquet", "json"}

// ExportParams are those of /api/v1/export.
var ExportParams = slices.Concat(Params[Export]{
	{Name: "to", Help: "write to this `DIR`, or s3:// or oss:// URL (default each export in the configuration)",
		Set: func(e *Export, v string) error { return setColdURL(&e.To, v) }},
	{Name: "format", Choices: ExportFormats, Help: "write this `FORMAT`: parquet or json (default parquet)",
		Set: func(e *Export, v string) error { return SetChoice(&e.Format, v, ExportFormats) }},
	{Name: "skip_unreadable", Kind: Switch, Help: "go on past records that cannot be read, which are then never exported",
		Set: func(e *Export, v string) error { return setSwitch(&e.SkipUnreadable, v) }},
	{Name: "allow_plain", Kind: Switch, Help: "write to the bucket or folder of an encrypted tier, though the files are not encrypted",
		Set: func(e *Export, v string) error { return setSwitch(&e.AllowPlain, v) }},
}, keptFilters((*Export).keepFilter))

func (e *Export) keepFilter(name, value string) (err error) {
	if name == "cold_limit" { // it picks no records, so each run may have its own
		e.ColdLimit, err = units.ParseSize(value)
		return err
	}
	e.Filter.Add(name, value)
	slices.Sort(e.Filter[name])
	return nil
}

// An ExportResult says what one export wrote.
type ExportResult struct {
	To      string `json:"to"`
	Format  string `json:"format"`
	Records int64  `json:"records"`
	Files   int    `json:"files"`
	Bytes   int64  `json:"bytes"`
	Omissions
	Stopped bool `json:"stopped,omitempty"` // before the records that Incomplete names; the next export goes on from there
}

// ExportResults is the reply of /api/v1/export.
type ExportResults struct {
	Exports []ExportResult `json:"exports"`
}
