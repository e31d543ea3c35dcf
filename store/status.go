package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/reader"
)

// Status sums up the store.
type Status struct {
	reader.Status
	compact.Upkeep
	LastColdURL string `json:"last_cold_url,omitempty"` // where the latest upload went
	// EncryptTo has the recovery keys of each tier whose new objects are encrypted, by URL.
	EncryptTo map[string][]string `json:"encrypt_to,omitempty"`

	Deleting bool      `json:"-"` // a deletion or an expiry has bytes left to erase
	Traffic  []Traffic `json:"-"` // by month and tier
	Cache    Cache     `json:"-"`
}

// A Retry is background work that has failed, with when it was and will be tried.
type Retry = compact.Retry

// Cache is the use of the cache of cold data.
type Cache struct {
	Bytes, Budget int64
	Hits, Misses  int64 // since Open
}

// StatusOptions say how much work Status may do.
type StatusOptions struct {
	// Quick leaves out the count of devices and the look at folder tiers, which makes it cheap enough to poll. It cannot fail.
	Quick bool
}

// Status lists among its Problems all that needs somebody's attention. It usually makes no network call.
func (s *Store) Status(ctx context.Context, options StatusOptions) (Status, error) {
	if options.Quick {
		return s.statusWith(s.reader.Totals()), nil
	}
	ctx, done := s.background.during(ctx)
	defer done()
	s.compactor.BeforeDevices(ctx)
	records, err := s.reader.Status(ctx)
	if err != nil {
		return Status{}, err
	}
	status := s.statusWith(records)
	for tier, err := range s.compactor.AbsentFolders(ctx) {
		status.addProblem(tier, err)
	}
	return status, nil
}

func (s *Store) statusWith(records reader.Status) Status {
	v := s.folder.Manifest.Current()
	status := Status{Status: records, Upkeep: s.compactor.Status(), Traffic: s.folder.Manifest.Traffic()}
	status.Deleting = len(v.Tombstones) > 0 || status.ObjectsToDelete > 0
	status.Cache.Bytes, status.Cache.Budget = s.tiers.CacheBytes()
	status.Cache.Hits, status.Cache.Misses = s.tiers.CacheLookups()
	if len(v.Homes) > 0 {
		status.LastColdURL = v.Homes[len(v.Homes)-1].Tier
	}
	status.Problems = append(status.Problems, status.Failures...)
	status.addEncryption(s.tiers, append(s.options.Load().tierURLs(), status.LastColdURL))
	// While upkeep runs, its own work borrows the room that is kept for records.
	if err := status.Problem(); err != nil && (s.options.Load().ShortLived || status.Used > status.Budget) {
		status.addProblem("is used up", err)
	}
	return status
}

func (s *Status) addEncryption(tiers *cold.Tiers, urls []string) {
	s.EncryptTo = map[string][]string{}
	for _, url := range urls {
		if recipients := tiers.EncryptsTo(url); url != "" && len(recipients) > 0 {
			s.EncryptTo[url] = recipients
		}
	}
	if err := tiers.KeyProblem(s.EncryptedObjects > 0); err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
}

// addProblem adds err to the problems, unless one of them already mentions its subject.
func (s *Status) addProblem(subject string, err error) {
	if !slices.ContainsFunc(s.Problems, func(problem string) bool { return strings.Contains(problem, subject) }) {
		s.Problems = append(s.Problems, err.Error())
	}
}

// Ready says why writes are being refused, or returns nil.
func (s *Store) Ready(ctx context.Context) error {
	ctx, done := s.background.during(ctx)
	defer done()
	if space := s.folder.Disk.Measure(); space.Used > space.Budget && !s.options.Load().DropOldest { // no write need have failed yet
		return fmt.Errorf("%w: %w", ErrUnavailable, space.Problem())
	}
	return s.ingester.CheckWritable(ctx)
}
