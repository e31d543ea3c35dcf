package server

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/export"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage"
	"edgelog/store"
)

func (s *Server) delete(w http.ResponseWriter, r *http.Request) (err error) {
	request := api.NewDelete(time.Now())
	if err := decode(r, api.DeleteParams, request); err != nil {
		return err
	}
	if err := request.Check(); err != nil {
		return reply.Invalid(err)
	}
	q, err := request.Query()
	if err != nil {
		return reply.Invalid(err)
	}
	if s.hub != nil {
		return s.deleteFromFleet(w, r, request)
	}
	result, data := api.DeleteResult{AsOf: request.AsOf}, s.config.Load().Data
	if result.Exports, err = export.Destinations(data); err != nil {
		result.Exports = []string{err.Error()}
	}
	if evidence, _ := os.ReadDir(filepath.Join(data, storage.DamagedName)); len(evidence) > 0 {
		result.Damaged = filepath.Join(data, storage.DamagedName)
	}
	if request.DryRun {
		if err := s.preview(r.Context(), q, &result); err != nil {
			return err
		}
		inHeader := s.typoNotesOf(r)
		result.Notes = slices.DeleteFunc(s.conditionNotes(r.Context(), q), func(note string) bool { return slices.Contains(inHeader, note) })
		if status, _ := s.store.Status(r.Context(), store.StatusOptions{Quick: true}); status.Deleting {
			result.Pending = "an earlier deletion is not finished"
		}
		return reply.JSON(w, result)
	}
	deleted, err := s.store.Delete(r.Context(), store.Deletion{Filter: q.Flags.Predicate(), AsOf: request.AsOf, Zone: request.Filter.Get("timezone"),
		ColdLimit: q.ColdLimit, OnlyFinish: request.Finish})
	if err != nil {
		return err
	}
	if devices := request.WholeDevices(); devices != nil {
		alerts, err := s.deleteAlertsOf(r.Context(), devices)
		if err != nil {
			return err
		}
		deleted.Pending, deleted.InBucket = cmp.Or(deleted.Pending, alerts.Pending), deleted.InBucket || alerts.InBucket
	}
	result.Records, result.Omissions = deleted.Records, api.Omitting(deleted.Incomplete)
	if deleted.Pending != nil {
		result.Pending, result.InBucket = reply.Explain(deleted.Pending), deleted.InBucket
	}
	auditOutcome(r, deleted.Pending != nil || len(deleted.Incomplete) > 0, "records deleted: %d", result.Records)
	return reply.JSON(w, result)
}
