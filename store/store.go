package store

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/compact/expire"
	"edgelog/internal/export"
	"edgelog/internal/fleet"
	"edgelog/internal/memory"
	"edgelog/internal/query/filters"
	"edgelog/internal/repair"
	"edgelog/internal/roots"
	"edgelog/internal/sql"
	"edgelog/internal/storage"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/subscription"
)

// A Store is an open folder. Its methods are safe for concurrent use.
type Store struct {
	folder        *storage.Folder
	tiers         *cold.Tiers
	reader        *reader.Reader
	compactor     *compact.Compactor
	ingester      *ingest.Ingester
	repairer      *repair.Repairer
	sql           *sql.Engine
	exporter      *export.Exporter
	subscriptions *subscription.Service
	share         *fleet.Share
	hub           *fleet.Fleet // nil unless the store is a hub's

	reconfiguring sync.Mutex // so that all parts end with the same call's options

	options    atomic.Pointer[Options]
	background *background
	opened     time.Time
	appended   atomic.Int64 // records, since Open
}

// Open opens a folder, which it creates if need be, and finishes any work that was interrupted.
// What is damaged it sets aside and reports in Status.
func Open(dir string, options Options) (*Store, error) {
	if dir == "" { // as from a variable that is not set; it would mean the working folder
		return nil, fmt.Errorf("%w: the folder's name is empty", ErrInvalid)
	}
	options, err := options.checked()
	if err != nil {
		return nil, err
	}
	var listed *reader.Fleet
	if options.Fleet != nil {
		if listed, err = reader.NewFleet(options.Fleet); err != nil {
			return nil, err
		}
	}
	folder, err := storage.Open(dir, storage.Options{FS: options.FS, Memory: options.Memory, Now: options.Now, Log: options.Log, Rules: options.rules(), ReadFilter: filters.Read})
	if err != nil {
		return nil, err
	}

	s := &Store{folder: folder, background: newBackground(), opened: time.Now()}
	s.options.Store(&options)
	tiers := options.access()
	tiers.FS, tiers.CacheDir, tiers.KeysDir = options.FS, folder.Path(storage.CacheName), folder.Path(storage.KeysName)
	tiers.BeforeTLS, tiers.Reserve, tiers.CountTraffic = roots.Load, folder.Disk.Reserve, folder.Manifest.CountTraffic
	s.tiers = cold.New(tiers)
	s.reader = reader.New(folder, s.tiers, listed)
	s.compactor = compact.New(folder, s.reader, s.tiers, options.policy())
	s.ingester = ingest.New(folder, s.compactor)
	s.repairer = repair.New(folder, s.reader, s.tiers)
	s.exporter = export.New(folder, s.reader, s.tiers, s.compactor.Pacer(), cmp.Or(options.Memory, DefaultMemory))
	s.subscriptions = subscription.New(folder, s.reader)
	s.sql = sql.New(s, folder.Memory, listed != nil || options.Gateways != nil)
	s.share = fleet.NewShare(folder, s.reader, s.subscriptions)
	if options.Gateways != nil {
		s.hub = fleet.New(folder, s.reader, s.tiers, options.Gateways, cmp.Or(options.Memory, DefaultMemory))
	}

	// No answer may have records that expired while the folder was closed.
	if _, err := expire.Due(s.background.ctx, folder); err != nil {
		folder.Log.Warn("cannot delete the records that have expired", "error", err)
	}
	s.background.start(s.repairer.Run)
	if !options.ShortLived {
		s.background.startUpkeep(s.compactor.Run)
	}
	return s, nil
}

// Memory returns the store's accountant. A program that buffers records on their way in, as the server
// does, counts its buffers there, so that they and the store's own work share one budget.
func (s *Store) Memory() *Accountant { return s.folder.Memory }

// An Accountant grants memory from the budget, and makes work wait while there is none.
type Accountant = memory.Accountant

// Reconfigure applies new options, or none of them if one is wrong. Memory, Now, Log, ShortLived and Fleet
// stay as they were at Open. The streams' rules count for what is written from now on.
func (s *Store) Reconfigure(options Options) error {
	_, done, err := s.background.duringWork(context.Background())
	if err != nil {
		return err
	}
	defer done()
	s.reconfiguring.Lock()
	defer s.reconfiguring.Unlock()
	options.ShortLived = s.options.Load().ShortLived
	options, err = options.checked()
	if err == nil {
		err = s.folder.SetRules(options.rules())
	}
	if err != nil {
		return err
	}
	s.options.Store(&options)
	s.tiers.SetAccess(options.access())
	s.compactor.SetOptions(options.policy())
	return nil
}

// Close ends the running calls and the background work, and releases the folder. All that was acknowledged
// is already on flash.
func (s *Store) Close() error {
	s.background.stop()
	s.compactor.Close()
	s.tiers.Close()
	return s.folder.Close()
}
