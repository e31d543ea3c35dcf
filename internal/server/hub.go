package server

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/hub"
	"edgelog/internal/hub/link"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

var errNoHub = reply.Refuse(http.StatusNotFound, "this is not a hub: 'edgelog hub' runs one")

// lateHub stands for the hub in the store's options. The hub itself can start only once the store has locked the folder.
type lateHub struct{ *hub.Hub }

// storeOptionsOf turns the settings into the store's options. A hub uploads none of its own few records, since the bucket is the gateways'.
func storeOptionsOf(cfg *config.Config, access cold.Options, ownHub *lateHub) store.Options {
	options := cfg.StoreOptions()
	options.Keys, options.Tiers, options.EncryptTo, options.Identity = access.Keys, access.Access, access.EncryptTo, access.Identity
	if ownHub != nil {
		options.Gateways, options.Cold, options.UploadAfter = ownHub, "", 0
		for name, stream := range options.Streams {
			stream.Cold, stream.UploadAfter = "", 0
			options.Streams[name] = stream
		}
	}
	return options
}

func hubSettings(cfg *config.Config) hub.Settings {
	return hub.Settings{Bucket: cfg.ColdURL(), QuietAfter: cmp.Or(cfg.Hub.QuietAfter.Span, hub.DefaultQuietAfter)}
}

// openHub readies the server to be a hub, or to have one.
func (s *Server) openHub(cfg *config.Config, version string) error {
	s.link = link.New(link.Options{Data: cfg.Data, Version: version, Handler: http.HandlerFunc(s.answerHub), Report: s.report, Log: s.log})
	s.registry = sync.OnceValues(func() (*hub.Registry, error) { return hub.OpenRegistry(cfg.Data) })
	if s.hub == nil {
		return nil
	}
	registry, err := s.registry()
	if err == nil {
		s.hub.Hub, err = hub.New(cfg.Data, registry, version, hubSettings(cfg), s.log)
	}
	return err
}

func (s *Server) applyHub(cfg *config.Config) {
	if s.hub != nil {
		s.hub.Apply(hubSettings(cfg))
	} else {
		s.link.Apply(cfg.HubSettings())
	}
}

func (s *Server) closeHub() {
	if s.link.Close(); s.hub != nil {
		s.hub.Close()
	}
}

// learnStreams lists the gateways that are only in the bucket once, so that their streams are known before any query.
func (s *Server) learnStreams(ctx context.Context) {
	names, _ := store.FleetOf(s.store).Names(store.WithinFleet(ctx, []string{"*"}, 0)) // after a failure, later queries learn the streams
	for _, name := range names {
		if !slices.Contains(s.hub.Enrolled(), name) {
			_, _ = store.FleetOf(s.store).Uploads(ctx, name)
		}
	}
}

func (s *Server) addHubRoutes(t *router) {
	t.tail("POST "+hub.SharePath, s.share)
	t.anyone("GET "+tunnel.Path, s.acceptTunnel)
	t.readState("GET /api/v1/gateways", s.gateways)
	t.upkeep("POST /api/v1/hub/invite", s.invite)
	t.upkeep("POST /api/v1/hub/revoke", s.revoke)
	t.direct = s.direct
	if s.hub != nil {
		t.mux.HandleFunc(onGatewayPattern, t.onGateway)
	}
}

func (s *Server) acceptTunnel(w http.ResponseWriter, r *http.Request) error {
	if s.hub == nil {
		return errNoHub
	}
	return s.hub.Accept(w, r, func() { port.Detach(r.Context()) })
}

// registryFor gives the list of gateways to a hub, and to a command that holds a hub's folder while that is not running.
func (s *Server) registryFor(r *http.Request, params api.Params[api.Invite], request *api.Invite) (*hub.Registry, error) {
	if s.hub == nil && s.serving {
		return nil, errNoHub
	}
	// Any user of the machine could otherwise enrol a gateway of their own, in the place of a real one.
	if err := cmp.Or(refuseOnOpenPort(r, r.URL.Path), decode(r, params, request)); err != nil {
		return nil, err
	}
	return s.registry()
}

func (s *Server) invite(w http.ResponseWriter, r *http.Request) error {
	request := api.Invite{Expires: api.DefaultInviteLife}
	registry, err := s.registryFor(r, api.InviteParams, &request)
	if err != nil {
		return err
	}
	invitation, err := registry.Invite(request.Name, request.Expires)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	return reply.JSON(w, invitation)
}

func (s *Server) revoke(w http.ResponseWriter, r *http.Request) error {
	var request api.Invite
	registry, err := s.registryFor(r, api.InviteParams.Only("name"), &request)
	if err == nil {
		err = registry.Revoke(request.Name)
	}
	if err != nil {
		return err
	}
	if s.hub != nil {
		s.hub.Disconnect(request.Name)
	}
	return reply.JSON(w, api.Gateway{Name: request.Name, State: api.GatewayRevoked})
}

func (s *Server) gateways(w http.ResponseWriter, r *http.Request) error {
	if s.hub == nil {
		return errNoHub
	}
	if err := noParams(r); err != nil {
		return err
	}
	ctx, wanted := r.Context(), audienceOf(r.Context()).names
	s.hub.Refresh(ctx, wanted)
	list := api.GatewayList{Gateways: slices.DeleteFunc(s.hub.List(), func(g api.Gateway) bool { return !scan.MatchesAny(wanted, g.Name) })}
	names, err := store.FleetOf(s.store).Names(ctx)
	for _, name := range names {
		at, isInvited := slices.BinarySearchFunc(list.Gateways, name, func(g api.Gateway, name string) int { return cmp.Compare(g.Name, name) })
		if !isInvited {
			list.Gateways = slices.Insert(list.Gateways, at, api.Gateway{Name: name, State: api.GatewayBucketOnly})
		}
	}
	if err == nil {
		err = s.addUploads(ctx, list.Gateways)
	}
	if err != nil {
		list.Omissions = api.Omitting([]scan.Gap{scan.Gapf(scan.Unreachable, "the bucket was not listed: %v", err)})
	}
	list.Gateways = slices.DeleteFunc(append([]api.Gateway{}, list.Gateways...), func(g api.Gateway) bool { return g.State == api.GatewayBucketOnly && g.Uploads == nil })
	return reply.JSON(w, list)
}

// addUploads says what the bucket has of each gateway that is not connected.
func (s *Server) addUploads(ctx context.Context, gateways []api.Gateway) error {
	failures := make([]error, len(gateways))
	var listing sync.WaitGroup
	for i := range gateways {
		if g := &gateways[i]; g.State != api.GatewayConnected {
			listing.Go(func() {
				objects, err := store.FleetOf(s.store).Uploads(ctx, g.Name)
				if failures[i] = err; len(objects) > 0 {
					g.Uploads = &cold.SumGateways(objects, time.Now(), 0)[0]
				}
			})
		}
	}
	listing.Wait()
	return cmp.Or(failures...)
}

// countGateways gives nil on a server that is no hub.
func (s *Server) countGateways() map[api.GatewayState]int {
	if s.hub == nil {
		return nil
	}
	counts := map[api.GatewayState]int{api.GatewayConnected: 0, api.GatewayAway: 0, api.GatewayQuiet: 0}
	for _, g := range s.hub.List() {
		counts[g.State]++
	}
	return counts
}

func (s *Server) exposeHub(e *exposition) {
	if status := s.link.Status(); status != nil {
		e.gauge("hub_connected", "Whether the gateway is connected to its hub.", oneIf(status.Connected))
		e.counter("hub_bytes", "Bytes on the wire to and from the hub.", status.Used)
		e.gauge("hub_today_bytes", "Those of today, which daily_limit bounds.", status.UsedToday)
	}
	if s.hub == nil {
		return
	}
	counts := s.countGateways()
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		e.gauge("gateways", "The hub's gateways.", int64(counts[state]), "state", string(state))
	}
	for _, g := range s.hub.List() {
		if g.State != api.GatewayInvited && g.State != api.GatewayRevoked {
			e.gauge("gateway_connected", "Whether a gateway is connected to this hub.", oneIf(g.State == api.GatewayConnected), "gateway", g.Name)
			e.gauge("gateway_problems", "Problems in a gateway's last report.", int64(len(g.Problems)), "gateway", g.Name)
		}
	}
}

func oneIf(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

func (s *Server) hubProblems() []string {
	if s.hub != nil {
		return s.hub.Problems()
	}
	return s.link.Problems()
}
