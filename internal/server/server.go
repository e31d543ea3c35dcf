// Package server answers the HTTP API from an open data folder. Start at routes.go, which lists each
// route with the right that it needs.
//
// Its sub-packages keep requests within the memory budget: port bounds the connections and the readers,
// and inlet the bodies.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/cold"
	"edgelog/internal/alert"
	"edgelog/internal/api/access"
	"edgelog/internal/audit"
	"edgelog/internal/config"
	"edgelog/internal/export/schedule"
	"edgelog/internal/forward"
	"edgelog/internal/hub"
	"edgelog/internal/hub/link"
	"edgelog/internal/server/port"
	"edgelog/internal/source"
	"edgelog/internal/wake"
	"edgelog/store"
)

// A Server is an open data folder, and the http.Handler of its API.
type Server struct {
	store    *store.Store
	alerts   *alert.Engine
	trail    *audit.Trail
	exports  *schedule.Schedule
	sources  *source.Set
	senders  *forward.Set
	config   atomic.Pointer[config.Config]
	log      *slog.Logger
	routes   *router
	access   cold.Options // the last keys that could be read
	serving  bool
	isFleet  bool
	opened   time.Time
	reloaded wake.Signal

	rejectedReload atomic.Pointer[string] // a problem, if the last reload failed

	hub      *lateHub   // nil unless it is one
	link     *link.Link // to its hub, if the settings name one
	registry func() (*hub.Registry, error)

	meters     meters
	summaries  port.Slots
	renderings port.Slots

	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// Options say how a Server differs from the usual one.
type Options struct {
	Serving bool                 // it runs sources and exports, and uploads by itself
	Fleet   []store.ListedObject // if not nil, it answers from these objects, and its folder should be empty
	Hub     bool                 // it answers for the gateways that connect to it, and for their bucket
	Version string               // of the program
}

// Open takes the data folder, or fails with store.ErrLocked.
func Open(cfg *config.Config, options Options, log *slog.Logger) (*Server, error) {
	access, keysErr := cfg.ColdOptions()
	var ownHub *lateHub
	if options.Hub {
		ownHub = new(lateHub)
	}
	storeOptions := storeOptionsOf(cfg, access, ownHub)
	storeOptions.Log, storeOptions.ShortLived, storeOptions.Fleet = log, !options.Serving, options.Fleet
	db, err := store.Open(cfg.Data, storeOptions)
	if err != nil {
		return nil, err
	}
	if keysErr != nil {
		log.Warn(keysErr.Error()) // the local records are still worth having
	}

	s := &Server{store: db, access: access, log: log, serving: options.Serving, hub: ownHub, isFleet: options.Fleet != nil || options.Hub, opened: time.Now(), reloaded: wake.NewSignal()}
	if err := s.openHub(cfg, options.Version); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.trail = audit.New(db, log)
	s.exports = schedule.New(db, log)
	s.exports.Set(cfg.Exports)
	s.config.Store(cfg)
	s.summaries, s.renderings = port.NewSlots(maxSummaries), port.NewSlots(maxRenderings)
	s.sources = source.New(db, log)
	s.alerts = s.newAlerts(cfg)
	s.senders = forward.New(db, forward.Options{Serving: options.Serving, Firing: s.announcedAlerts}, log)
	if !s.isFleet || s.serving {
		s.senders.Apply(cfg) // before any record is taken
	}
	s.routes = s.newRoutes()

	ctx, stop := context.WithCancel(context.Background())
	s.stopBackground = stop
	if s.serving {
		s.alerts.Start() // before any record is taken
		s.background.Go(func() { s.keepWarm(ctx) })
		s.background.Go(func() { s.exports.Run(ctx) })
		s.sources.Apply(cfg)
		s.background.Go(func() { s.learnStreams(ctx) })
		s.applyHub(cfg)
	}
	return s, nil
}

// Reload applies all the settings but the folder, the address and the memory. Calls must not overlap.
func (s *Server) Reload(cfg *config.Config) {
	if access, err := cfg.ColdOptions(); err == nil {
		s.access = access
	}
	_ = s.store.Reconfigure(storeOptionsOf(cfg, s.access, s.hub)) // Load has checked them
	s.senders.Apply(cfg)
	_ = s.alerts.Configure(s.alertSettings(cfg)) // Load has checked them too
	s.sources.Apply(cfg)
	s.exports.Set(cfg.Exports)
	s.config.Store(cfg)
	s.applyHub(cfg)
	s.rejectedReload.Store(nil)
	s.auditReload(audit.Done, "the configuration's hash is "+cfg.Hash())
	s.reloaded.Notify()
}

// Close ends the background work and any running requests, and frees the folder.
func (s *Server) Close() error {
	s.alerts.Close() // first, or a source that stops would count as a problem that is over
	s.closeHub()
	s.sources.Close()
	s.senders.Close()
	s.stopBackground()
	s.background.Wait()
	s.trail.Close()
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
