package compact

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/compact/expire"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
	"edgelog/store/record"
)

var errNoTiers = fmt.Errorf("%w: this program was set up without cold tiers", fault.ErrInvalid)

// FlushOptions override the compactor's options for one flush.
type FlushOptions struct {
	ColdURL   string         // for streams with no tier of their own; else Options.ColdURL, else the tier last used
	OlderThan *time.Duration // each stream's hot window if nil; 0 is everything, even records stamped in the future
}

// A FlushResult counts what has left the gateway, also when the flush then failed.
type FlushResult struct {
	ColdURL  string `json:"cold_url"` // several are joined by " and "
	Segments int    `json:"segments"`
	Records  int64  `json:"records"`
	Bytes    int64  `json:"bytes"` // of the objects
}

// Flush moves exactly the records older than the limit to the cold tier, finishes interrupted uploads,
// and deletes what has expired. If some cannot move, the rest still do.
func (c *Compactor) Flush(ctx context.Context, opts FlushOptions) (result FlushResult, err error) {
	if opts.OlderThan != nil && *opts.OlderThan < 0 {
		return result, fmt.Errorf("%w: cannot flush records older than %v: the age is negative", fault.ErrInvalid, *opts.OlderThan)
	}
	current := *c.options.Load()
	if current.ColdURL = cmp.Or(opts.ColdURL, current.ColdURL, c.lastSharedTier()); current.ColdURL != "" {
		if current.ColdURL, err = cold.ParseURL(current.ColdURL); err != nil {
			return result, fmt.Errorf("%w: %w", fault.ErrInvalid, err)
		}
	}
	if current.OnDemand = false; !current.uploadsAny() {
		return result, fmt.Errorf("%w: no cold tier is known yet: %s", fault.ErrInvalid, remedy.NameTier)
	}
	relistErr := c.lister.relist(ctx, &current)
	_, _ = expire.Due(ctx, c.folder) // on a full disk this fails, and then moving matters most
	_ = c.eraser.erase(ctx)          // so that deleted records are not uploaded; the purge below reports a failure
	var stuck run
	var used []string
	for _, stream := range c.streams() {
		if !current.uploads(stream) {
			continue
		}
		plan := flushPlan{stream: stream, Stream: current.stream(stream), horizon: current.horizon(stream), asked: true}
		if age := opts.OlderThan; age != nil && *age == 0 {
			plan.horizon = afterAll
		} else if age != nil {
			plan.horizon = current.clock().UnixNano() - int64(*age)
		}
		before := result.Segments
		if err = cmp.Or(err, c.flusher.flush(ctx, plan, &result)); result.Segments > before && !slices.Contains(used, plan.ColdURL) {
			used = append(used, plan.ColdURL)
		}
		stuck = append(stuck, c.local().of(stream).where(func(seg entry) bool { return seg.Damaged && seg.Oldest < plan.horizon })...)
	}
	if result.ColdURL = cmp.Or(strings.Join(used, " and "), current.ColdURL); err != nil {
		return result, err
	}
	if relistErr != nil {
		return result, fmt.Errorf("moved %s, but others may wait for the lost catalog to be rebuilt: %w", segment.Records(result.Records), relistErr)
	}
	c.flushTask.hurry() // the tier may be back
	if len(stuck) > 0 {
		return result, fmt.Errorf("moved %s, but damaged segments %v stay on the gateway: %s", segment.Records(result.Records), stuck.ids(), remedy.Check)
	}
	if _, err := c.eraser.purgeStep(ctx); err != nil {
		c.folder.Log.Warn("some objects are still to be deleted from the cold tier", "error", err)
	}
	return result, nil
}

// lastSharedTier passes over the tiers that streams have to themselves.
func (s *shared) lastSharedTier() string {
	streams := slices.Collect(maps.Values(s.options.Load().Streams))
	for _, home := range slices.Backward(s.version().Homes) {
		if !slices.ContainsFunc(streams, func(s Stream) bool { return s.ColdURL == home.Tier }) {
			return home.Tier
		}
	}
	return ""
}

// streams lists those with records on the gateway. With none it has the default, so that a flush still tries the tier.
func (s *shared) streams() (names []string) {
	for _, unsealed := range s.folder.Unsealed().Parts {
		names = append(names, unsealed.Stream)
	}
	for _, segments := range s.local().byStream() {
		names = append(names, segments[0].Stream)
	}
	if slices.Sort(names); len(names) == 0 {
		return []string{record.DefaultStream}
	}
	return slices.Compact(names)
}
