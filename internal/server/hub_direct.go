package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/typo"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// onGatewayPattern is the whole API of one gateway, below its name at the hub.
const onGatewayPattern = "/gateways/{name}/{route...}"

var errOneGateway = reply.Refuse(http.StatusBadRequest, "a hub has no records of its own, and runs this on one gateway at a time: name it with --gateway NAME, or put /gateways/NAME before the path")

// A reach says who answers a route that is called on a hub: a gateway, or the hub itself.
type reach uint8

const (
	oneGateway reach = iota // on the one that is named, and there must be one
	hubOrOne                // likewise, or with no name on the hub itself
	wholeFleet              // on the hub, about the gateways that are named, or else all
	hubOnly                 // on the hub, whatever the parameters say
)

// reaches has the routes that are not for oneGateway, by their path below /api/v1. One that ends in a slash stands for all below it.
var reaches = map[string]reach{
	"query": wholeFleet, "sql": wholeFleet, "tail": wholeFleet, "patterns": wholeFleet, "devices": wholeFleet, "history": wholeFleet,
	"history/streams": wholeFleet, "alerts": wholeFleet, "alerts/history": wholeFleet,
	"streams": wholeFleet, "page/": wholeFleet, "loki/": wholeFleet, "gateways": wholeFleet, "delete": wholeFleet,
	"status": hubOrOne, "metrics": hubOrOne, "views": hubOrOne, "check": hubOrOne, "compact": hubOrOne, "alerts/": hubOrOne, "page/retry": hubOrOne,
	"hub/": hubOnly,
}

func reachOf(path string) reach {
	path = strings.TrimPrefix(strings.TrimPrefix(path, "/api/v1"), "/")
	first, _, _ := strings.Cut(path, "/")
	return cmp.Or(reaches[path], reaches[first+"/"])
}

// An audience is the gateways that a request is about.
type audience struct {
	names   []string // with * for any characters
	isNamed bool     // by the caller
	wait    time.Duration
}

type (
	audienceKey  struct{}
	onGatewayKey struct{}
)

func audienceOf(ctx context.Context) audience {
	a, _ := ctx.Value(audienceKey{}).(audience)
	return a
}

// onGateway moves the gateway's name from the path to the context, and routes the request again, so the usual checks of rights apply.
func (t *router) onGateway(w http.ResponseWriter, r *http.Request) {
	inner := r.Clone(context.WithValue(r.Context(), onGatewayKey{}, r.PathValue("name")))
	inner.URL.Path, inner.URL.RawPath = "/"+r.PathValue("route"), ""
	t.mux.ServeHTTP(w, inner)
}

// direct decides where a request goes whose caller has been admitted. It returns the request for the
// route to answer, or nil if a gateway has answered it.
func (s *Server) direct(e *endpoint, w http.ResponseWriter, r *http.Request) (*http.Request, error) {
	if s.hub == nil {
		return r, refuseGateways(r)
	}
	reach := reachOf(r.URL.Path)
	if e.needs == 0 || reach == hubOnly {
		return r, nil
	}
	if name, ok := r.Context().Value(onGatewayKey{}).(string); ok {
		return nil, s.relay(w, r, name)
	}
	a, err := takeAudience(r)
	if err != nil {
		return nil, err
	}
	r = r.WithContext(store.WithinFleet(context.WithValue(r.Context(), audienceKey{}, a), a.names, a.wait))
	switch isOne := len(a.names) == 1 && !strings.Contains(a.names[0], "*"); {
	case isOne && (reach != wholeFleet || s.needsGatewaysSettings(r)):
		return nil, s.relay(w, r, a.names[0])
	case reach == wholeFleet:
		return r, s.checkAudience(r.Context(), a)
	case reach == hubOrOne && !a.isNamed:
		return r, nil
	}
	return nil, errOneGateway
}

// refuseGateways keeps a command that was meant for another machine from running on this one.
func refuseGateways(r *http.Request) error {
	isOurs := strings.HasPrefix(r.URL.Path, "/api/v1/") && r.URL.Path != "/api/v1/restore" // there the parameter names a gateway in the bucket
	if isOurs && strings.Contains(r.URL.RawQuery, api.GatewayParam) && r.URL.Query().Has(api.GatewayParam) {
		return reply.Refuse(http.StatusBadRequest, "only a running hub can reach other gateways, and this is none: name the hub with --server, or leave out --gateway")
	}
	return nil
}

// takeAudience removes the hub's own parameters from a request.
func takeAudience(r *http.Request) (a audience, err error) {
	params, err := urlParams(r)
	if err != nil {
		return a, err
	}
	for _, list := range params[api.GatewayParam] {
		a.names = append(a.names, strings.Split(list, ",")...)
	}
	if slices.Contains(a.names, "") {
		return a, reply.Refuse(http.StatusBadRequest, "gateway: it is empty; * is all of them")
	}
	if a.isNamed = len(a.names) > 0; !a.isNamed {
		a.names = []string{"*"}
	}
	if params.Has(api.WaitParam) {
		if a.wait, err = units.ParseDuration(params.Get(api.WaitParam)); err != nil || a.wait <= 0 {
			return a, reply.Refuse(http.StatusBadRequest, "%s: give a duration such as 30s", api.WaitParam)
		}
	}
	dropParams(r, api.GatewayParam, api.WaitParam)
	return a, nil
}

// needsGatewaysSettings holds for a view or a history that the hub's own configuration does not have.
func (s *Server) needsGatewaysSettings(r *http.Request) bool {
	cfg := s.config.Load()
	if strings.HasPrefix(r.URL.Path, "/api/v1/history") {
		logs, _ := cfg.Histories() // the route says what is wrong with them
		return len(logs) == 0
	}
	view := r.URL.Query().Get("view")
	_, isKnown := cfg.Views[view]
	return view != "" && !isKnown
}

// checkAudience refuses a name that picks no gateway, since an empty answer would pass for "nothing happened".
func (s *Server) checkAudience(ctx context.Context, a audience) error {
	known := slices.Clone(s.hub.Enrolled())
	picksNone := func(name string) bool {
		return name != "*" && !slices.ContainsFunc(known, func(gateway string) bool { return scan.MatchesAny([]string{name}, gateway) })
	}
	if !slices.ContainsFunc(a.names, picksNone) {
		return nil
	}
	inBucket, err := store.FleetOf(s.store).Names(store.WithinFleet(ctx, []string{"*"}, a.wait))
	for _, g := range s.hub.List() {
		known = append(known, g.Name)
	}
	known = append(known, inBucket...)
	at := slices.IndexFunc(a.names, picksNone)
	switch {
	case at < 0 || err != nil: // then the answer says that the bucket was not listed
		return nil
	case access.Of(ctx).Confined():
		known = nil
	}
	return reply.Refuse(http.StatusNotFound, "there is no gateway %q ('edgelog gateways' lists them)%s", a.names[at], typo.Suggest(a.names[at], known))
}
