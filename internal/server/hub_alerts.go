package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/fleet"
	"edgelog/internal/hub"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

const (
	// hubRule is the name of the rule that every hub has.
	hubRule            = "hub"
	maxAlertReplyBytes = 256 << 10
	// maxPastAlerts bounds the different alerts that are remembered while a history is read.
	maxPastAlerts = 100_000
)

// alertSettings gives a hub a rule on its problems, such as a gateway that has gone quiet, unless it has one.
func (s *Server) alertSettings(cfg *config.Config) alert.Settings {
	settings := cfg.AlertSettings()
	if s.hub != nil && !slices.ContainsFunc(slices.Collect(maps.Values(settings.Rules)), func(spec alert.Spec) bool { return spec.Problems }) {
		settings.Rules = map[string]alert.Spec{hubRule: {Problems: true}}
	}
	return settings
}

// firingInFleet lists the alerts of the gateways, and a hub's own unless gateways were named. For one
// that does not answer, it goes by the events that it has uploaded.
func (s *Server) firingInFleet(w http.ResponseWriter, r *http.Request, request *api.Alerts) error {
	ctx, a := r.Context(), audienceOf(r.Context())
	list := api.AlertList{Alerts: []event.Event{}, Mutes: []alert.Mute{}, Serving: true, IsFleet: true}
	add := func(events []event.Event, total int) {
		list.Alerts, list.Total = append(list.Alerts, events...), list.Total+max(total, len(events))
		slices.SortStableFunc(list.Alerts, func(a, b event.Event) int {
			return cmp.Or(b.StartsAt.Compare(a.StartsAt), cmp.Compare(a.Gateway, b.Gateway))
		})
		list.Alerts = slices.Delete(list.Alerts, min(len(list.Alerts), request.Limit), len(list.Alerts))
	}
	q, gaps := event.Query(), []scan.Gap(nil)
	if s.hub != nil {
		if !a.isNamed {
			list.Mutes = s.alerts.Mutes()
			add(s.alerts.Firing(ctx, request.Selection))
		}
		gateways, err := store.FleetOf(s.store).Names(ctx)
		if err != nil {
			gaps = []scan.Gap{scan.Gapf(scan.Unreachable, "the bucket was not listed: %v", err)}
		}
		var unanswered []scan.Gap
		firing := hub.Question{Method: http.MethodGet, Target: r.URL.RequestURI(), Wait: cmp.Or(a.wait, fleet.DefaultWait), MaxBytes: maxAlertReplyBytes}
		hub.AskEach(ctx, s.hub.Hub, gateways, firing, func(gateway string, own *api.AlertList, err error) {
			if err != nil {
				q.Gateways = append(q.Gateways, gateway)
				if _, isEnrolled := slices.BinarySearch(s.hub.Enrolled(), gateway); isEnrolled {
					unanswered = append(unanswered, scan.Gap{Cause: scan.CauseOf(err), Gateway: gateway, Detail: "gateway " + gateway + ": " + err.Error() + ", so its alerts are as it last uploaded them"})
				}
				return
			}
			events := own.Alerts[:min(len(own.Alerts), request.Limit)]
			for i := range events {
				events[i].Gateway = gateway
			}
			for _, mute := range own.Mutes[:min(len(own.Mutes), max(0, request.Limit-len(list.Mutes)))] {
				mute.Gateway = gateway
				list.Mutes = append(list.Mutes, mute)
			}
			add(events, min(own.Total, math.MaxInt32/len(gateways)))
		})
		slices.SortFunc(unanswered, func(a, b scan.Gap) int { return cmp.Compare(a.Gateway, b.Gateway) })
		gaps = append(fleet.Shorten(unanswered), gaps...)
		ctx = store.WithinFleet(ctx, a.names, time.Millisecond) // do not wait again for the gateways that have just failed to answer
	}
	if s.hub == nil || len(q.Gateways) > 0 {
		more, err := s.lastFiring(ctx, q, request, func(e event.Event) { add([]event.Event{e}, 1) })
		if err != nil {
			return err
		}
		gaps = scan.AddGaps(gaps, slices.DeleteFunc(more, isAboutGateway)...)
	}
	list.Omissions = api.Omitting(gaps)
	return reply.JSON(w, list)
}

func isAboutGateway(gap scan.Gap) bool {
	return gap.Cause == scan.GatewayAway || gap.Cause == scan.GatewaySlow || gap.Cause == scan.GatewayRefused
}

// lastFiring finds the alerts whose newest event says that they fire.
func (s *Server) lastFiring(ctx context.Context, q store.Query, request *api.Alerts, found func(event.Event)) ([]scan.Gap, error) {
	seen := map[string]bool{}
	result, err := s.store.Query(ctx, q, func(record *store.Record) error {
		e, err := decodeEvent(record)
		if err != nil || e.OneOff || record.Gateway == "" || !request.Picks(e.Rule, e.Device) {
			return nil //nolint:nilerr // a record that is no event says nothing
		}
		if key := event.Fingerprint(e.Labels()); !seen[key] {
			if seen[key] = true; e.Status == event.Firing {
				found(e)
			}
		}
		if len(seen) == maxPastAlerts {
			return errPageIsFull
		}
		return nil
	})
	if errors.Is(err, errPageIsFull) {
		return append(result.Incomplete, scan.Gapf(scan.Truncated, "only the newest %d alerts were looked at", maxPastAlerts)), nil
	}
	return result.Incomplete, err
}

// decodeEvent trusts the gateway that a record came from over the one that its text names.
func decodeEvent(record *store.Record) (event.Event, error) {
	e, err := event.Decode(record)
	e.Gateway = cmp.Or(record.Gateway, e.Gateway)
	return e, err
}

// gatewayRecords queries one gateway of a fleet, and hides the origins that the hub gives to its records. An event
// names its record by the place on the gateway, which would not match otherwise.
type gatewayRecords struct {
	fleet   *store.Store
	gateway string
}

func (g gatewayRecords) Query(ctx context.Context, q store.Query, emit func(*store.Record) error) (store.Result, error) {
	after := *q.After
	after.Origin = math.MaxUint64
	q.After, q.ColdLimit, q.Fields = &after, api.DefaultColdLimit, []store.FieldValue{{Path: "gateway", Value: g.gateway}}
	return g.fleet.Query(ctx, q, func(r *store.Record) error {
		if r.Gateway != g.gateway {
			return nil
		}
		own := *r
		own.Place.Origin = 0
		return emit(&own)
	})
}

// recordsOf gives the records that an event refers to.
func (s *Server) recordsOf(e *event.Event) event.Database {
	if s.isFleet {
		return gatewayRecords{s.store, e.Gateway}
	}
	return s.store
}
