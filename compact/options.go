package compact

import (
	"cmp"
	"log/slog"
	"os"
	"time"

	"edgelog/compact/expire"
)

// DefaultHotWindow is how long records stay on the gateway unless Options say otherwise.
const DefaultHotWindow = 30 * day

// Options set the policy.
type Options struct {
	Gateway   string        // starts the names of objects; the host name if empty
	ColdURL   string        // for streams with no tier of their own; without one, only Flush moves records
	HotWindow time.Duration // likewise; DefaultHotWindow if 0
	Streams   map[string]Stream
	OnDemand  bool // upload only for Flush, or to make room

	Disk       int64 // the folder's budget in bytes; with 0, the file system's less a reserve
	DropOldest bool  // when nothing else makes room; otherwise writes are refused

	Rates    Rates
	Schedule []Shift // the first that covers the time of day counts

	clock func() time.Time
}

// A Stream is the life of one stream's records.
type Stream struct {
	ColdURL     string
	HotWindow   time.Duration
	UploadAfter time.Duration // if not 0, records are copied to the tier at this age, and stay on the gateway too
	Retention   time.Duration // for ever if 0
}

func (o *Options) fillDefaults() {
	o.HotWindow = cmp.Or(o.HotWindow, DefaultHotWindow)
	if o.Gateway == "" {
		host, _ := os.Hostname()
		o.Gateway = cmp.Or(host, "gateway")
	}
}

func (o *Options) stream(name string) Stream {
	s := o.Streams[name]
	s.ColdURL, s.HotWindow = cmp.Or(s.ColdURL, o.ColdURL), cmp.Or(s.HotWindow, o.HotWindow)
	return s
}

// uploads reports whether the background moves a stream's records as they age.
func (o *Options) uploads(stream string) bool { return !o.OnDemand && o.stream(stream).ColdURL != "" }

// uploadsAny is uploads for whatever stream may come.
func (o *Options) uploadsAny() bool {
	for name := range o.Streams {
		if o.uploads(name) {
			return true
		}
	}
	return o.uploads("")
}

// horizon is the record time before which the background moves a stream's records.
func (o *Options) horizon(stream string) int64 {
	if !o.uploads(stream) {
		return beforeAll
	}
	return o.clock().UnixNano() - int64(o.stream(stream).HotWindow)
}

func (o *Options) retentions() map[string]time.Duration {
	retentions := map[string]time.Duration{}
	for name, stream := range o.Streams {
		retentions[name] = stream.Retention
	}
	return retentions
}

// logPending says what a retention that was set or shortened will delete.
func logPending(log *slog.Logger, p expire.PendingRetention) {
	log = log.With("stream", p.Stream, "retention", p.Retention, "in", time.Duration(p.Seconds)*time.Second)
	if p.Deletes.Records == 0 {
		log.Info("the new retention takes effect after a day of grace")
		return
	}
	log.Warn("the new retention will delete stored records from every tier after a day of grace; to keep them, change it back before then",
		"records", p.Deletes.Records, "oldest", p.Deletes.Oldest, "newest", p.Deletes.Newest)
}

// Gateway is the name that the objects start with.
func (c *Compactor) Gateway() string { return c.options.Load().Gateway }
