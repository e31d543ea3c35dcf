// Package export copies records to Parquet or JSON files that other engines read, each record once.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/internal/bug"
	"edgelog/internal/memory"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// The formats.
const (
	asParquet = "parquet"
	asJSON    = "json"
)

// An Exporter runs the exports of one store, one at a time.
type Exporter struct {
	db         *store.Store
	tiers      *cold.Tiers
	fs         vfs.FS // of the data folder
	dataDir    string
	groupBytes int   // of a Parquet row group, in memory
	fileWeight int64 // about the bytes of a file
}

// New makes an exporter that keeps within a share of the whole process's budget.
func New(db *store.Store, dataDir string, budget int64) *Exporter {
	return &Exporter{db: db, tiers: db.Internals().Tiers, dataDir: dataDir, groupBytes: int(min(budget, 512<<20) / 40), fileWeight: 16 << 20}
}

// awaitTurn waits for the memory of an export, which one has at a time. A row group is held twice while it is compressed.
func (e *Exporter) awaitTurn(ctx context.Context) (memory.Claim, error) {
	return e.db.Internals().Folder.Memory.Acquire(ctx, memory.Export, 2*int64(e.groupBytes))
}

// A run is one call of Run.
type run struct {
	*Exporter
	api.Export
	ctx      context.Context
	gateway  string
	outlet   *cold.Destination
	register register
	to       destination
	progress progress
	filter   scan.Query
	schemas  map[string]*schema // by stream

	result     api.ExportResult
	downloaded int64
	gaps       []scan.Gap
}

// errIncomplete stops a run before it passes records that it could not read.
var errIncomplete = errors.New("some records were not read")

// Run writes the records that the destination lacks. If some cannot be read it stops there, and the result says which.
func (e *Exporter) Run(ctx context.Context, request api.Export, gateway string) (api.ExportResult, error) {
	result, _, err := e.run(ctx, request, gateway)
	return result, err
}

// run also gives the newest head that is all exported.
func (e *Exporter) run(ctx context.Context, request api.Export, gateway string) (_ api.ExportResult, _ uint32, err error) {
	claim, err := e.awaitTurn(ctx)
	if err != nil {
		return api.ExportResult{}, 0, err
	}
	defer claim.Release()
	defer bug.Catch(&err)
	r := &run{Exporter: e, Export: request, ctx: ctx, gateway: gateway, schemas: map[string]*schema{}, result: api.ExportResult{To: request.To}}
	if objects := e.db.Internals().Reader.Fleet().Objects(); objects != nil {
		err = r.exportGateways(objects)
	} else if err = r.open(); err == nil {
		err = r.catchUp()
	}
	r.result.Format, r.result.Omissions = r.progress.Format, api.Omitting(r.gaps)
	switch {
	case errors.Is(err, errIncomplete):
		r.result.Stopped, err = true, nil
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w\nthe process that holds the data folder writes the export: if that is 'serve', name a folder that its user may write", err)
	}
	return r.result, r.progress.Head, err
}

// isInDataFolder is true of a destination whose files would crowd out records, or under drop-oldest delete them.
func (r *run) isInDataFolder() bool {
	to, err := url.Parse(r.To)
	data, dataErr := os.Stat(r.dataDir)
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
		return fmt.Errorf("%w: %s is in the data folder, whose disk budget is for records: export to a folder outside it", store.ErrInvalid, r.To)
	}
	if r.outlet, err = r.tiers.Destination(r.To, filepath.Join(r.dataDir, "export"), r.db.Internals().Compactor.Pacer()); err != nil {
		return err
	}
	if r.register, err = readRegister(r.fs, r.dataDir); err != nil {
		return err
	}
	r.to = r.register.find(r.To, r.gateway)
	if err := r.readProgress(time.Now()); err != nil {
		return err
	}
	filter := api.NewQuery(r.progress.Started)
	if err := api.FilterParams.Decode(r.Filter, filter); err != nil {
		return fmt.Errorf("%w: %w", store.ErrInvalid, err)
	}
	r.filter, r.filter.Limit = filter.Query, 0
	return nil
}

// catchUp finishes the batch that was interrupted, if any, and then does one of all that came since.
func (r *run) catchUp() error {
	if r.progress.Batch != nil {
		// The destination may have been moved, and delete must name where it is now.
		if err := r.register.remember(r.dataDir, r.to, &r.progress, ""); err != nil {
			return err
		}
		if err := r.finishBatch(); err != nil {
			return err
		}
	}
	if err := r.payOwed(); err != nil {
		return err
	}
	// An open head would take more records under the serial number that was exported.
	if err := r.db.Internals().Folder.Commits.Seal(r.ctx); err != nil {
		return err
	}
	head := r.sealedHead()
	if head <= r.progress.Head {
		// This reads nothing, but says if the catalog itself is incomplete.
		return r.read(scan.Query{AfterHead: head, Form: scan.Meta, Limit: 1}, func(*store.Record) error { return nil })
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
	for seg := range e.db.Internals().Folder.Manifest.Current().All() {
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
		q = withHeads(q, after, b.Head)
	}
	if q.AfterHead = after; stream != "" {
		q.Stream = stream
	}
	return q.Within(time.Unix(0, since), time.Unix(0, until))
}

func withHeads(q scan.Query, after, upTo uint32) scan.Query {
	between := func(block *columnar.Block, rows []uint32) ([]uint32, error) {
		heads := block.Vector(columnar.Head)
		return slices.DeleteFunc(rows, func(row uint32) bool { return heads[row] <= int64(after) || heads[row] > int64(upTo) }), nil
	}
	return q.And(func() scan.Filter { return between })
}

// read runs a query in order of time.
func (r *run) read(q scan.Query, emit func(*store.Record) error) error {
	q.Forward, q.ColdLimit = true, scan.ColdLeft(r.ColdLimit, r.downloaded)
	return r.settle(r.db.Query(r.ctx, q, emit))
}

// scan runs a query in no order.
func (r *run) scan(q scan.Query, visit scan.Visitor) error {
	q.ColdLimit = scan.ColdLeft(r.ColdLimit, r.downloaded)
	return r.settle(r.db.Scan(r.ctx, q, func() scan.Visitor { return visit }))
}

func (r *run) settle(result scan.Result, err error) error {
	r.downloaded += result.Stats.Downloaded
	if result.Stats.ReachedColdLimit && len(result.Incomplete) > 0 { // these are not lost, so they are never skipped
		r.gaps = append(r.gaps, scan.Gapf(scan.ColdLimited, "the export reached its limit of %s from the cold tier: "+
			"run it again for more, or raise --cold-limit", units.FormatSize(r.ColdLimit)))
		return cmp.Or(err, errIncomplete)
	}
	r.gaps = scan.AddGaps(r.gaps, result.Incomplete...)
	if err == nil && len(result.Incomplete) > 0 && !r.SkipUnreadable {
		return errIncomplete
	}
	return err
}

// describeFilter spells an encoded filter as flags.
func describeFilter(encoded string) string {
	values, _ := url.ParseQuery(encoded)
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			flags = append(flags, strings.TrimPrefix(fmt.Sprintf("--%s %q", api.FlagName(name), value), "--q "))
		}
	}
	if len(flags) == 0 {
		return "no filters"
	}
	return strings.Join(flags, " ")
}
