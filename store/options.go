package store

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/query/filters"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/rules"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

// Options configure a Store. With the zero value it keeps every record, in the folder.
type Options struct {
	// Memory is the resident size, in bytes, that buffers are sized for; DefaultMemory if 0. The program
	// should keep Go's own memory limit to about two thirds of it.
	Memory int64
	// Disk bounds the bytes of all the folder's files. With 0, the bound is the file system's, less a reserve.
	Disk int64
	// DropOldest makes room on a full disk by dropping the oldest records, when nothing else can.
	// Without it, writes are refused.
	DropOldest bool

	// Cold is the s3://, oss:// or file:// URL to which old records move, for streams with no tier of their own.
	Cold string
	// HotWindow is how old they must be, likewise; 30 days if 0.
	HotWindow time.Duration
	// Gateway starts the names of objects; the host name if empty.
	Gateway string
	Keys    Keys                  // for the tiers that Tiers does not name
	Tiers   map[string]TierAccess // by URL

	// EncryptTo encrypts all that goes to a tier. It lists the age recipients ("age1…") of the recovery keys, for the
	// tiers that have none of their own. The store reads its own objects with a key that it keeps in its folder.
	EncryptTo []string
	// Identity has recovery keys, as in an age identity file, with which to read other gateways' objects.
	Identity string

	// Retention and UploadAfter are those of DefaultStream, unless Streams gives it its own.
	Retention, UploadAfter time.Duration

	Streams  map[string]Stream // those that differ from the defaults
	Routes   []Route           // for records that were sent to no stream; the first that fits counts
	Keywords []string          // indexed in every field; if nil, words such as "timeout" and "panic"

	Rates    Rates   // of uploads and merges in the background
	Schedule []Shift // other rates for parts of the day; the first that covers the time counts

	// ShortLived suits a program that will soon end. The store then uploads only for Flush or to make
	// room, and starts to merge only once much has been appended.
	ShortLived bool
	// Fleet, if not nil, makes the store answer from these objects of any gateways. It then takes no
	// records, and its folder should be a new one.
	Fleet []ListedObject
	// Gateways, if not nil, makes the store a hub's. See WithinFleet.
	Gateways Gateways

	Now func() time.Time // time.Now if nil
	Log *slog.Logger     // silent if nil
	FS  vfs.FS           // the real file system unless a test replaces it
}

// A Stream says how one stream takes its records, and how long it keeps them where.
type Stream struct {
	Cold        string        // Options.Cold if empty
	HotWindow   time.Duration // Options.HotWindow if 0
	UploadAfter time.Duration // if not 0, records are copied to the tier at this age, and stay in the folder too
	// Retention is how long records are kept after they arrive; if 0, for ever, but OwnRetention for _alerts and
	// _audit. For a stream that has records, one that is new or shorter than before takes effect after a day.
	Retention time.Duration

	Reading  Reading // defaults for how records are read
	DropWhen string  // a SQL condition on the record as it was sent
	Fields   Fields  // what is kept of the others

	// DedupeOn makes a record a duplicate if its device and these fields equal those of another that is
	// within DedupeWindow of its time, whatever else differs.
	DedupeOn     []string
	DedupeWindow time.Duration

	Index  []string // fields to index
	Levels Levels   // of compression
}

// Parts of the options.
type (
	// Keys sign the requests to S3 and OSS.
	Keys = cold.Keys
	// TierAccess is one tier's keys, storage class and encryption.
	TierAccess = cold.Access
	// A Route sends the records that meet a SQL condition to a stream.
	Route = rules.Route
	// A Reading names the keys of a record's parts, and says how its time is written.
	Reading = rules.Reading
	// Levels are those of ZSTD.
	Levels = block.Levels
	// Rates are in bytes a second.
	Rates = compact.Rates
	// A Shift gives other rates to a part of each day.
	Shift = compact.Shift
)

// Check says what Open and Reconfigure would find wrong with the options.
func (o Options) Check() error {
	o, err := o.checked()
	if err == nil {
		_, err = rules.Compile(o.rules())
	}
	return err
}

// checked returns the options with each tier's URL in its one spelling.
func (o Options) checked() (_ Options, err error) {
	if o.Memory < 0 {
		return o, fmt.Errorf("%w: the memory budget is negative", ErrInvalid)
	}
	if o.Disk != 0 && o.Disk < MinDisk {
		return o, fmt.Errorf("%w: the disk budget must be %d bytes or more", ErrInvalid, MinDisk)
	}
	if min(o.HotWindow, o.Retention, o.UploadAfter) < 0 {
		return o, fmt.Errorf("%w: a duration is negative", ErrInvalid)
	}
	if err := o.checkEncryption(); err != nil {
		return o, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	canonical := func(url string) string {
		if url == "" || err != nil {
			return url
		}
		url, err = canonicalURL(url)
		return url
	}
	tiers, streams := map[string]TierAccess{}, map[string]Stream{}
	for url, access := range o.Tiers {
		tiers[canonical(url)] = access
	}
	for name, stream := range o.Streams {
		if min(stream.HotWindow, stream.Retention, stream.UploadAfter) < 0 {
			return o, fmt.Errorf("%w: a duration of stream %s is negative", ErrInvalid, name)
		}
		stream.Cold = canonical(stream.Cold)
		streams[name] = stream
	}
	o.Cold, o.Tiers, o.Streams = canonical(o.Cold), tiers, streams
	return o, err
}

func (o Options) checkEncryption() error {
	err := cold.CheckRecipients(o.EncryptTo)
	for _, access := range o.Tiers {
		err = cmp.Or(err, cold.CheckRecipients(access.EncryptTo))
	}
	if err != nil {
		return fmt.Errorf("EncryptTo: %w", err)
	}
	if o.Identity == "" {
		return nil
	}
	if err := cold.CheckIdentities(o.Identity); err != nil {
		return fmt.Errorf("the Identity: %w", err)
	}
	return nil
}

// access is the part of the options that says how tiers are used.
func (o Options) access() cold.Options {
	return cold.Options{Keys: o.Keys, Access: o.Tiers, EncryptTo: o.EncryptTo, Identity: o.Identity}
}

// tierURLs lists the tiers that streams go to.
func (o Options) tierURLs() []string {
	urls := []string{o.Cold}
	for _, stream := range o.Streams {
		urls = append(urls, stream.Cold)
	}
	return urls
}

// StreamOptions returns a stream's, with what it takes over from DefaultStream and from the top level.
func (o Options) StreamOptions(name string) Stream {
	stream := o.Streams[name]
	stream.HotWindow = cmp.Or(stream.HotWindow, o.HotWindow, compact.DefaultHotWindow)
	if name == DefaultStream {
		stream.Retention, stream.UploadAfter = cmp.Or(stream.Retention, o.Retention), cmp.Or(stream.UploadAfter, o.UploadAfter)
		return stream
	}
	if slices.Contains(record.OwnStreams, name) {
		stream.Retention = cmp.Or(stream.Retention, OwnRetention)
	}
	// A route must not make records wait longer for their copy than they would have in the default stream.
	logs := o.StreamOptions(DefaultStream)
	if logs.UploadAfter > 0 && slices.ContainsFunc(o.Routes, func(route Route) bool { return route.Stream == name }) {
		stream.UploadAfter = min(cmp.Or(stream.UploadAfter, logs.UploadAfter), logs.UploadAfter)
		if stream.Cold == "" && o.Cold == "" { // they would have nowhere to be copied to
			stream.Cold = logs.Cold
		}
	}
	return stream
}

// streamNames lists those that the options speak of, and those that every store may have.
func (o Options) streamNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(o.Streams)), []string{DefaultStream}, record.OwnStreams)
	for _, route := range o.Routes {
		names = append(names, route.Stream)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o Options) rules() rules.Options {
	streams := map[string]rules.Stream{}
	for name, s := range o.Streams {
		streams[name] = rules.Stream{Reading: s.Reading, DropWhen: s.DropWhen, Fields: s.Fields, DedupeOn: s.DedupeOn, DedupeWindow: s.DedupeWindow,
			Index: s.Index, Levels: s.Levels}
	}
	return rules.Options{Streams: streams, Routes: o.Routes, Keywords: o.Keywords, Restrict: filters.Restrict}
}

func (o Options) policy() compact.Options {
	streams := map[string]compact.Stream{}
	for _, name := range o.streamNames() {
		s := o.StreamOptions(name)
		streams[name] = compact.Stream{ColdURL: s.Cold, HotWindow: s.HotWindow, UploadAfter: s.UploadAfter, Retention: s.Retention}
	}
	return compact.Options{Gateway: o.Gateway, ColdURL: o.Cold, HotWindow: o.HotWindow, Streams: streams, OnDemand: o.ShortLived,
		Disk: o.Disk, DropOldest: o.DropOldest, Rates: o.Rates, Schedule: o.Schedule}
}
