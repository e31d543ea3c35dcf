// Package server answers the HTTP API from an open data folder. Start at routes.go, which lists each
// route with the right that it needs.
//
// Its sub-packages keep requests within the memory budget: port bounds the connections and the readers,
// and inlet the bodies, both with gates.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/api/access"
	"edgelog/internal/config"
	"edgelog/internal/export"
	"edgelog/internal/query/filters"
	"edgelog/internal/server/gate"
	"edgelog/internal/server/port"
	"edgelog/internal/source"
	"edgelog/internal/sql"
	"edgelog/store"
)

// A Server is an open data folder, and the http.Handler of its API.
type Server struct {
	store     *store.Store
	tiers     *cold.Tiers
	engine    *sql.Engine
	compactor *compact.Compactor
	exporter  *export.Exporter
	exports   *export.Schedule
	sources   *source.Set
	config    atomic.Pointer[config.Config]
	log       *slog.Logger
	routes    *router
	serving   bool
	opened    time.Time
	reloaded  chan struct{}

	rejectedReload atomic.Pointer[string] // a problem, if the last reload failed

	meters     meters
	summaries  gate.Gate
	renderings gate.Gate
	ingested   atomic.Int64 // records taken since Open

	relisting  sync.Mutex
	nextRelist time.Time

	background struct {
		ctx   context.Context
		stop  context.CancelFunc
		start sync.Once
		done  sync.WaitGroup
	}
}

// Open takes the data folder, or fails with store.ErrLocked. Only a serving Server uploads by itself.
func Open(cfg *config.Config, serving bool, log *slog.Logger) (*Server, error) {
	reach, keysErr := cfg.ColdOptions()
	reach.CacheDir = filepath.Join(cfg.Data, "cache")
	tiers := cold.New(reach)
	options := cfg.StoreOptions()
	options.Cold, options.Log, options.ReadFilter = tiers, log, filters.Read
	db, err := store.Open(cfg.Data, options)
	if err != nil {
		return nil, err
	}
	if keysErr != nil {
		log.Warn(keysErr.Error()) // the local records are still worth having
	}
	s := &Server{store: db, tiers: tiers, log: log, serving: serving, opened: time.Now(), reloaded: make(chan struct{}, 1)}
	s.compactor = compact.New(db, tiers, s.policy(cfg))
	if _, err := db.Expire(context.Background()); err != nil { // a folder that only sees short commands has no other chance
		log.Warn("cannot delete the records that have expired", "error", err)
	}
	s.engine = sql.New(db, cfg.Memory.Bytes)
	s.exporter = export.New(db, tiers, cfg.Data, cfg.Memory.Bytes)
	s.exports = export.NewSchedule(s.exporter, log)
	s.exports.Set(cfg.Gateway, cfg.Exports)
	s.config.Store(cfg)
	s.summaries, s.renderings = make(gate.Gate, maxSummaries), make(gate.Gate, maxRenderings)
	s.sources = source.New(db, log)
	s.routes = s.newRoutes()
	s.background.ctx, s.background.stop = context.WithCancel(context.Background())
	if serving {
		s.startBackground()
		s.sources.Apply(cfg)
	}
	return s, nil
}

func (s *Server) policy(cfg *config.Config) compact.Options {
	opts := cfg.Policy()
	opts.OnDemand, opts.Log = !s.serving, s.log
	return opts
}

// Reload applies all the settings but the folder, the address and the memory.
func (s *Server) Reload(cfg *config.Config) {
	_ = s.store.Reconfigure(cfg.StoreOptions()) // Load has checked them
	if reach, err := cfg.ColdOptions(); err == nil {
		s.tiers.SetAccess(reach.Keys, reach.Access)
	}
	s.compactor.SetOptions(s.policy(cfg))
	s.sources.Apply(cfg)
	s.exports.Set(cfg.Gateway, cfg.Exports)
	s.config.Store(cfg)
	s.rejectedReload.Store(nil)
	select {
	case s.reloaded <- struct{}{}:
	default:
	}
}

func (s *Server) startBackground() {
	s.background.start.Do(func() {
		s.background.done.Go(func() { s.compactor.Run(s.background.ctx) })
		if s.serving {
			s.background.done.Go(func() { s.keepWarm(s.background.ctx) })
			s.background.done.Go(func() { s.exports.Run(s.background.ctx) })
		}
	})
}

// Close ends the background work and any running requests, and frees the folder.
func (s *Server) Close() error {
	s.sources.Close()
	s.background.start.Do(func() {}) // a late request must not start it now
	s.background.stop()
	s.background.done.Wait()
	return s.store.Close()
}

// Ping returns once the store has answered. It waits for the lock that every query and write
// passes through, and for no disk, so a slow card does not look like a hang.
func (s *Server) Ping() { s.store.Streams() }

// memory is the budget that the limits of the server are shares of.
func (s *Server) memory() int64 { return cmp.Or(s.config.Load().Memory.Bytes, store.DefaultMemory) }

// Listen opens a TCP port, whose callers have the rights of their tokens.
func (s *Server) Listen(address string, credentials port.Credentials) (*port.Port, error) {
	return port.Listen(address, credentials, port.Options{Handler: &s.routes.mux, Memory: s.memory(), Meters: &s.meters.port, Log: s.log})
}

// ServeHTTP answers a caller who has every right. It is for the folder's socket, which file permissions guard.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.routes.mux.ServeHTTP(w, r.WithContext(access.With(r.Context(), access.Owner)))
}
