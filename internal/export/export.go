// Package export copies records to Parquet or JSON files that other engines read, each record once.
//
// Like a subscription, it goes by the serial numbers of heads. Unlike one, it keeps its progress in the
// destination, beside the files that the progress counts, so that the two always agree.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"edgelog/cold"
	"edgelog/internal/bug"
	"edgelog/internal/memory"
	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/remedy"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

// A Format is a kind of file.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	JSON    Format = "json"
)

// Options ask for the records that a destination lacks.
type Options struct {
	To     string // a file://, s3:// or oss:// URL
	Format Format // if empty, the one that the destination has, or else Parquet
	Filter Filter

	ColdLimit int64 // bytes that it may download; 0 is no limit
	// SkipUnreadable goes on past records that cannot be read, which are then never exported.
	SkipUnreadable bool
	// AllowPlain lets the files, which are never encrypted, go to the bucket or folder of a tier that is.
	AllowPlain bool
	// SkipIfIdle leaves the destination untouched if no record has arrived since it was last brought up to date.
	SkipIfIdle bool
}

// A Filter picks the records of an export. The zero value picks all.
type Filter struct {
	// Name is stored in the destination, which refuses any other, since that could skip records or repeat them.
	Name string
	// Query must always pick the same records. It is given the time of the destination's first export, to count back from.
	Query func(started time.Time) (scan.Query, error)
}

// A Result says what one export wrote.
type Result struct {
	Format     Format
	Records    int64
	Files      int
	Bytes      int64
	Incomplete []scan.Gap
	Stopped    bool // before the records that Incomplete names; the next export goes on from there
}

// An Exporter runs the exports of one folder, one at a time.
type Exporter struct {
	folder     *storage.Folder
	reader     *reader.Reader
	tiers      *cold.Tiers
	pacer      *cold.Pacer // of uploads
	groupBytes int         // of a Parquet row group, in memory
	fileWeight int64       // about the bytes of a file

	exported map[target]uint32 // the newest head that each is known to have; guarded by awaitTurn
}

// A target is what makes two exports the same.
type target struct {
	to, filter string
	format     Format
}

// New makes an exporter that keeps within a share of the whole process's budget.
func New(folder *storage.Folder, reader *reader.Reader, tiers *cold.Tiers, pacer *cold.Pacer, budget int64) *Exporter {
	return &Exporter{folder: folder, reader: reader, tiers: tiers, pacer: pacer, groupBytes: int(min(budget, 512<<20) / 40), fileWeight: 16 << 20,
		exported: map[target]uint32{}}
}

// awaitTurn waits for the memory of an export, which one has at a time. A row group is held twice while it is compressed.
func (e *Exporter) awaitTurn(ctx context.Context) (memory.Claim, error) {
	return e.folder.Memory.Acquire(ctx, memory.Export, 2*int64(e.groupBytes))
}

// A run is one call of Run.
type run struct {
	*Exporter
	Options
	ctx      context.Context
	gateway  string
	outlet   *cold.Destination
	register register
	to       destination
	progress progress
	filter   scan.Query
	schemas  map[string]*schema // by stream

	result     Result
	downloaded int64
}

// errIncomplete stops a run before it passes records that it could not read.
var errIncomplete = errors.New("some records were not read")

// Run writes the records that the destination lacks. If some cannot be read it stops there, and the result says which.
func (e *Exporter) Run(ctx context.Context, options Options, gateway string) (_ Result, err error) {
	if options.Format != "" && options.Format != Parquet && options.Format != JSON {
		return Result{}, fmt.Errorf("%w: an export's format is %s or %s, not %q", fault.ErrInvalid, Parquet, JSON, options.Format)
	}
	if options.Filter.Query != nil && options.Filter.Name == "" {
		return Result{}, fmt.Errorf("%w: an export's filter needs a name", fault.ErrInvalid)
	}
	claim, err := e.awaitTurn(ctx)
	if err != nil {
		return Result{}, err
	}
	defer claim.Release()
	defer bug.Catch(&err)
	key := target{options.To, options.Filter.Name, options.Format}
	if options.SkipIfIdle && !e.readsBucket() && e.folder.Unsealed().Records() == 0 && e.sealedHead() <= e.exported[key] {
		return Result{Format: options.Format}, nil
	}
	delete(e.exported, key)

	r := &run{Exporter: e, Options: options, ctx: ctx, gateway: gateway, schemas: map[string]*schema{}}
	if e.readsBucket() {
		err = r.exportGateways(e.reader.Fleet().Objects())
	} else if err = r.open(); err == nil {
		err = r.catchUp()
	}
	r.result.Format = r.progress.Format
	switch {
	case err == nil:
		e.exported[key] = r.progress.Head
	case errors.Is(err, errIncomplete):
		r.result.Stopped, err = true, nil
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w\n%s", err, remedy.ExportAsOwner)
	}
	return r.result, err
}

// readsBucket reports that the records come straight from gateways' objects, and not from this folder.
func (e *Exporter) readsBucket() bool { return e.reader.Fleet().Objects() != nil }

// isInDataFolder is true of a destination whose files would crowd out records, or under drop-oldest delete them.
func (r *run) isInDataFolder() bool {
	to, err := url.Parse(r.To)
	data, dataErr := os.Stat(r.folder.Dir)
	if err != nil || dataErr != nil || to.Scheme != "file" {
		return false
	}
	for dir := filepath.Clean(to.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, data) {
			return true
		}
	}
	return false
}

func (r *run) open() (err error) {
	if r.isInDataFolder() {
		return fmt.Errorf("%w: %s is in the data folder, whose disk budget is for records: export to a folder outside it", fault.ErrInvalid, r.To)
	}
	if r.outlet, err = r.tiers.Destination(r.To, filepath.Join(r.folder.Dir, "export"), r.pacer); err != nil {
		return err
	}
	if r.register, err = readRegister(r.folder.FS, r.folder.Dir); err != nil {
		return err
	}
	r.to = r.register.find(r.To, r.gateway)
	if err := r.readProgress(time.Now()); err != nil {
		return err
	}
	if r.filter = (scan.Query{}); r.Filter.Query != nil {
		if r.filter, err = r.Filter.Query(r.progress.Started); err != nil {
			return fmt.Errorf("%w: %w", fault.ErrInvalid, err)
		}
	}
	r.filter.Limit = 0
	return nil
}

// catchUp finishes the batch that was interrupted, if any, and then does one of all that came since.
func (r *run) catchUp() error {
	if r.progress.Batch != nil {
		// The destination may have moved, and a deletion must be able to say where copies of its records are.
		if err := r.register.remember(r.folder.Dir, r.to, &r.progress, ""); err != nil {
			return err
		}
		if err := r.finishBatch(); err != nil {
			return err
		}
	}
	if err := r.exportSkipped(); err != nil {
		return err
	}
	// Only whole heads are exported, so the active one must be closed first.
	if err := r.folder.Commits.Seal(r.ctx); err != nil {
		return err
	}
	head := r.sealedHead()
	if head <= r.progress.Head {
		// This reads nothing, but says if the catalog itself is incomplete.
		return r.read(scan.Query{AfterHead: head, Form: scan.Meta, Limit: 1}, func(*record.Record) error { return nil })
	}
	if err := r.begin(batch{Head: head}); err != nil {
		return err
	}
	return r.finishBatch()
}

func (r *run) finishBatch() error {
	if err := r.writeBatch(); err != nil {
		return err
	}
	r.progress.Head, r.progress.Batch = r.progress.Batch.Head, nil
	return r.saveProgress()
}

// sealedHead is the newest head that is in segments. Heads are sealed in order.
func (e *Exporter) sealedHead() (head uint32) {
	for seg := range e.folder.Manifest.Current().All() {
		head = max(head, seg.Head)
	}
	return head
}

// query picks the batch's records of a stream, or of all, in a range of time.
func (r *run) query(stream string, since, until int64) scan.Query {
	q, b, after := r.filter, r.progress.Batch, r.progress.Head
	if b.From != 0 {
		after, since = 0, max(since, b.From)
	}
	if b.Until != 0 {
		until = min(until, b.Until)
	}
	if q.Object == "" {
		q = q.InHeads(after, b.Head)
	}
	if stream != "" {
		q.Stream = stream
	}
	return q.Within(time.Unix(0, since), time.Unix(0, until))
}

// read runs a query in order of time.
func (r *run) read(q scan.Query, emit func(*record.Record) error) error {
	q.Forward, q.ColdLimit = true, scan.ColdLeft(r.ColdLimit, r.downloaded)
	return r.addGaps(r.reader.Query(r.ctx, q, emit))
}

// scan runs a query in no order.
func (r *run) scan(q scan.Query, visit scan.Visitor) error {
	q.ColdLimit = scan.ColdLeft(r.ColdLimit, r.downloaded)
	return r.addGaps(r.reader.Scan(r.ctx, q, func() scan.Visitor { return visit }))
}

// addGaps notes what a query could not read, and returns errIncomplete unless the export may go on without it.
func (r *run) addGaps(result scan.Result, err error) error {
	r.downloaded += result.Stats.Downloaded
	if result.Stats.ReachedColdLimit && len(result.Incomplete) > 0 { // these are not lost, so they are never skipped
		r.result.Incomplete = append(r.result.Incomplete, scan.Gapf(scan.ColdLimited, "the export reached its limit of %s from the cold tier: %s", units.FormatSize(r.ColdLimit), remedy.ExportMore))
		return cmp.Or(err, errIncomplete)
	}
	r.result.Incomplete = scan.AddGaps(r.result.Incomplete, result.Incomplete...)
	if err == nil && len(result.Incomplete) > 0 && !r.SkipUnreadable {
		return errIncomplete
	}
	return err
}

// describeFilter puts a filter's name into a message. The server's names are URL queries.
func describeFilter(name string) string {
	if name == "" {
		return "no filters"
	}
	if readable, err := url.QueryUnescape(name); err == nil {
		name = readable
	}
	return fmt.Sprintf("the filters %q", name)
}
