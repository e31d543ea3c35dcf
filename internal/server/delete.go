package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/export"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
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
	written, err := request.Written()
	if err != nil {
		return reply.Invalid(err)
	}
	s.relist(r.Context())
	result, data := api.DeleteResult{AsOf: request.AsOf}, s.config.Load().Data
	if result.Exports, err = export.Destinations(data); err != nil {
		result.Exports = []string{err.Error()}
	}
	if evidence, _ := os.ReadDir(filepath.Join(data, store.DamagedFolder)); len(evidence) > 0 {
		result.Damaged = filepath.Join(data, store.DamagedFolder)
	}
	if !request.Finish {
		if err := s.count(r.Context(), request, &result); err != nil {
			return err
		}
	}
	if request.DryRun {
		if s.store.Erasing() || len(s.store.Doomed()) > 0 {
			result.Pending = "an earlier deletion is not finished"
		}
		return reply.JSON(w, result)
	}
	if !request.Finish {
		if err := s.store.Erase(r.Context(), written); err != nil {
			return err
		}
	}
	if err := s.compactor.FinishErasing(r.Context()); reply.IsStopping(err) {
		return err
	} else if err != nil {
		result.Pending, result.InBucket = err.Error(), s.store.ErasingObjects() || len(s.store.Doomed()) > 0
	}
	return reply.JSON(w, result)
}

// count fills in the records that a request picks, and for a dry run their preview.
func (s *Server) count(ctx context.Context, request *api.Delete, result *api.DeleteResult) error {
	q, err := request.Query()
	if err != nil {
		return reply.Invalid(err)
	}
	if request.DryRun {
		return s.preview(ctx, q, result)
	}
	var matching atomic.Int64
	q.Form = scan.Meta
	scanned, err := s.store.Scan(ctx, q.Query, scan.Counting(&matching))
	result.Records, result.Omissions = matching.Load(), api.Omitting(scanned.Incomplete)
	return err
}
