package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/compact/erase"
	"edgelog/compact/expire"
	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/text/units"
)

func (s *Server) restore(w http.ResponseWriter, r *http.Request) error {
	cfg := s.config.Load()
	request := api.Restore{ColdURL: cfg.ColdURL()}
	if err := decode(r, api.RestoreParams, &request); err != nil {
		return err
	}
	if request.ColdURL == "" {
		return reply.Refuse(http.StatusBadRequest, "name the bucket with --cold URL")
	}
	gateway, objects, err := s.findGateway(r.Context(), request.ColdURL, request.Gateway, cfg.Gateway)
	if err != nil {
		return err
	}
	home := cold.HomeOf(request.ColdURL, gateway.Name)
	if request.TakeOver && !request.Yes {
		if err := s.refuseIfRunning(objects); err != nil {
			return err
		}
	}
	notices, err := s.store.Internals().Tiers.Notices(r.Context(), home)
	if err != nil {
		return err
	}
	listing := adopt.Request{Home: home, Listed: objects, TakingOver: request.TakeOver}
	outcome, err := s.store.Internals().Compactor.Restore(r.Context(), &listing)
	if err != nil {
		return err
	}
	if err := s.exporter.NoteRestore(r.Context(), gateway.Name, home, request.TakeOver); err != nil {
		return err
	}
	if request.TakeOver {
		if err := adopt.TakeOver(r.Context(), s.store.Internals().Folder, listing); err != nil {
			return err
		}
	}
	result := sumRestored(gateway, s.store.Internals().Folder.Manifest.Current(), home)
	result.MovedFrom, result.Shared, result.Erased = outcome.MovedFrom, outcome.Shared, outcome.Erased
	if result.TakenOver {
		result.PendingRetentions = expire.PendingRetentions(s.store.Internals().Folder)
	}
	s.store.Internals().Compactor.BeforeDevices(r.Context())
	status, _ := s.store.Status(r.Context())
	result.Incomplete = slices.DeleteFunc(status.Problems, func(problem string) bool { return !strings.Contains(problem, home.Prefix) })
	result.Incomplete = append(result.Incomplete, outcome.Incomplete...)
	for _, notice := range notices {
		notice.Borrowed = !result.TakenOver
		if err := erase.TakeUp(r.Context(), s.store.Internals().Folder.Manifest, notice); err != nil {
			result.Incomplete = append(result.Incomplete, fmt.Sprintf("deleted records may be back, since the deletion in %s was not taken up: %v", notice.Name, err))
		} else {
			result.Deletions++
		}
	}
	return reply.JSON(w, result)
}

// sumRestored describes what the folder now has in a home. That may be more than the listing, or less.
func sumRestored(gateway api.Gateway, v *manifest.Version, home manifest.Home) api.RestoreResult {
	result := api.RestoreResult{Gateway: gateway, TakenOver: true}
	result.Objects, result.Bytes = 0, 0
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	for seg := range v.All() {
		if seg.IsUploaded() && home.Has(*seg.Object) {
			result.Objects, result.Bytes, result.Records = result.Objects+1, result.Bytes+seg.Object.Size, result.Records+seg.Records
			oldest, newest = min(oldest, seg.Oldest), max(newest, seg.Newest)
			result.TakenOver = result.TakenOver && !seg.Object.Borrowed
		}
	}
	if result.Objects > 0 {
		result.Oldest, result.Newest = time.Unix(0, oldest).UTC().Truncate(time.Second), time.Unix(0, newest).UTC().Truncate(time.Second)
	}
	return result
}

// refuseIfRunning guards against taking over from a gateway that still counts on its objects.
func (s *Server) refuseIfRunning(objects []reader.Listed) error {
	others, err := adopt.NotOwned(s.store.Internals().Folder.Manifest, objects)
	if err != nil {
		return err
	}
	if gateways := api.SumGateways(others, time.Now(), 0); len(gateways) > 0 && !gateways[0].Stopped {
		return reply.Refuse(http.StatusConflict, "%s last uploaded at %s, so it may still be running, and would lose the records that this gateway "+
			"then expires or deletes: if it is gone for good, add --yes", gateways[0].Name, gateways[0].LastUpload.Format(time.RFC3339))
	}
	return nil
}

// findGateway lists the named gateway's objects. With no name it takes this one's, or the only one's.
func (s *Server) findGateway(ctx context.Context, tier, name, own string) (api.Gateway, []reader.Listed, error) {
	objects, err := s.store.Internals().Tiers.ListGateways(ctx, tier, cmp.Or(name, own))
	guessing := err == nil && len(objects) == 0
	if guessing && slices.Contains(s.store.Internals().Folder.Manifest.Current().Homes, cold.HomeOf(tier, cmp.Or(name, own))) { // it has deleted all that it had
		return api.Gateway{Name: cmp.Or(name, own)}, nil, nil
	}
	if guessing {
		objects, err = s.store.Internals().Tiers.ListGateways(ctx, tier, "*")
	}
	if err != nil {
		return api.Gateway{}, nil, err
	}
	gateways := api.SumGateways(objects, time.Now(), 0)
	switch {
	case len(gateways) == 0:
		return api.Gateway{}, nil, reply.Refuse(http.StatusNotFound, "%s has no gateway's objects: check the bucket and the prefix", tier)
	case len(gateways) == 1 && (!guessing || name == ""):
		return gateways[0], objects, nil
	}
	return api.Gateway{}, nil, reply.Refuse(http.StatusNotFound, "%q is not the name of one gateway in %s, which has %s such as %q: 'edgelog gateways' lists them, and --gateway picks one",
		cmp.Or(name, own), tier, units.Count(len(gateways), "gateway"), gateways[0].Name)
}
