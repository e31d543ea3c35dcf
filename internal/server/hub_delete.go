package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/hub"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	// deleteWait is how long a gateway may take to count and erase, unless the caller says.
	deleteWait          = 5 * time.Minute
	maxDeleteReplyBytes = 32 << 10
	maxReasonBytes      = 500
)

// deleteFromFleet has each gateway delete for itself, from its folder and from the bucket. The hub keeps no list of
// what is left to do. It names those that did not, and the same request can be sent again.
func (s *Server) deleteFromFleet(w http.ResponseWriter, r *http.Request, request *api.Delete) error {
	ctx, a := r.Context(), audienceOf(r.Context())
	if !a.isNamed {
		return reply.Refuse(http.StatusBadRequest, "say whose records to delete, with --gateway NAME; --gateway '*' is the whole fleet")
	}
	result := api.DeleteResult{AsOf: request.AsOf}
	gateways, err := store.FleetOf(s.store).Names(ctx)
	if err != nil {
		result.YetToDo = []api.GatewayFailure{{Gateway: "*", Reason: "those that are only in the bucket are not known, since it was not listed: " + reply.Explain(err)}}
	}
	params := r.URL.Query()
	params.Set("as_of", request.AsOf.Format(time.RFC3339Nano)) // so that "7d" is one moment, whatever their clocks say
	if zone := units.LocalZone(); !params.Has("timezone") && zone != "" {
		params.Set("timezone", zone)
	}
	if !request.DryRun {
		defer store.FleetOf(s.store).DropCache()
	}
	var gaps []scan.Gap
	var done []string
	deletion := hub.Question{Method: http.MethodPost, Target: r.URL.Path + "?" + params.Encode(), Wait: cmp.Or(a.wait, deleteWait), MaxBytes: maxDeleteReplyBytes}
	hub.AskEach(ctx, s.hub.Hub, gateways, deletion, func(gateway string, own *api.DeleteResult, err error) {
		switch {
		case err != nil:
			result.YetToDo = append(result.YetToDo, api.GatewayFailure{Gateway: gateway, Reason: err.Error()})
			return
		case own.Pending != "" && !request.DryRun:
			result.YetToDo = append(result.YetToDo, api.GatewayFailure{Gateway: gateway, Reason: "it hides them, and goes on trying to erase them: " + clip.Text(own.Pending, maxReasonBytes)})
		}
		done = append(done, gateway)
		result.Records += max(own.Records, 0)
		result.Preview = result.Preview.Join(own.Preview)
		if len(own.Gaps) > 0 {
			gaps = scan.AddGaps(gaps, scan.Gap{Cause: own.Gaps[0].Cause, Gateway: gateway, Detail: "gateway " + gateway + ": " + clip.Text(own.Gaps[0].Message, maxReasonBytes)})
		}
		for _, export := range own.Exports[:min(len(own.Exports), maxShownNames)] {
			if export = clip.Text(export, maxReasonBytes); !slices.Contains(result.Exports, export) {
				result.Exports = append(result.Exports, export)
			}
		}
		if own.Damaged != "" && own.Records > 0 {
			result.Notes = append(result.Notes, "the damaged files on gateway "+gateway+" may have copies: remove them once you no longer need them")
		}
	})
	if len(done) > 0 {
		result.YetToDo = append(result.YetToDo, s.beyondDeletion(store.WithinFleet(ctx, done, a.wait))...)
	}
	slices.SortFunc(result.YetToDo, func(a, b api.GatewayFailure) int { return cmp.Compare(a.Gateway, b.Gateway) })
	result.Omissions = api.Omitting(gaps)
	auditOutcome(r, len(result.YetToDo)+len(gaps) > 0, "records: %d; gateways yet to delete: %d", result.Records, len(result.YetToDo))
	return reply.JSON(w, result)
}

// beyondDeletion names the gateways whose part of the bucket has, or may have, records that they cannot delete.
func (s *Server) beyondDeletion(ctx context.Context) (failures []api.GatewayFailure) {
	unclaimed, unchecked := store.FleetOf(s.store).Unclaimed(ctx)
	for _, gateway := range unclaimed {
		failures = append(failures, api.GatewayFailure{Gateway: gateway,
			Reason: "the bucket has records of an earlier gateway of its name, which it can delete only after 'edgelog restore --take-over'"})
	}
	for gateway, err := range unchecked {
		failures = append(failures, api.GatewayFailure{Gateway: gateway,
			Reason: "the hub could not look for records of an earlier gateway of its name: " + reply.Explain(err)})
	}
	return failures
}
