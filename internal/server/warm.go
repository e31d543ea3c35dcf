package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
)

const (
	// warmBytes leaves a tenth of the cache for indexes and for its own bookkeeping.
	warmBytes = cold.DefaultCacheBytes / 10 * 9

	warmEvery, warmAtLeastEvery = 10 * time.Minute, 24 * time.Hour
)

func (s *Server) warm(w http.ResponseWriter, r *http.Request) error {
	q := api.NewQuery(time.Now())
	if err := decode(r, api.FilterParams, q); err != nil {
		return err
	}
	if q.ColdLimit == scan.SkipCold {
		return reply.Refuse(http.StatusBadRequest, "warm cannot skip the cold tier: give --cold-limit a size")
	}
	q.ColdLimit = min(cmp.Or(q.ColdLimit, warmBytes), warmBytes)
	q.OnlyCache = true
	result, err := s.store.Query(r.Context(), q.Query, nil)
	if err != nil {
		return err
	}
	return reply.JSON(w, api.WarmResult{Cached: result.Stats.Bytes, Downloaded: result.Stats.Downloaded, Omissions: api.Omitting(result.Incomplete)})
}

// keepWarm applies the rules, which share half the cache. What is cached costs no request and no
// write. If each pass has to download, the cache is not keeping it, and the passes grow rare.
func (s *Server) keepWarm(ctx context.Context) {
	for pause := warmEvery / 2; ; {
		rules, downloaded := s.config.Load().Warm, int64(0)
		for _, rule := range rules {
			q := rule.Query(time.Now())
			q.ColdLimit = cold.DefaultCacheBytes / 2 / int64(len(rules))
			q.OnlyCache = true
			result, _ := s.store.Query(ctx, q, nil) // it fails only when stopping, and the next pass fetches what this one lacks
			downloaded += result.Stats.Downloaded
		}
		if pause = min(2*pause, warmAtLeastEvery); downloaded == 0 {
			pause = warmEvery
		}
		select {
		case <-ctx.Done():
			return
		case <-s.reloaded:
		case <-time.After(pause):
		}
	}
}
