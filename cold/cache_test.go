package cold_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"edgelog/cold"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
)

func (r *rig) cacheFiles() []string { return testkit.Must(filepath.Glob(r.options.CacheDir + "/*")) }

func (r *rig) wantCacheWithinBudget() {
	r.Helper()
	var total int64
	for _, path := range r.cacheFiles() {
		total += testkit.Must(os.Stat(path)).Size()
	}
	if total > r.options.CacheBytes {
		r.Errorf("the cache has %d bytes, over its %d", total, r.options.CacheBytes)
	}
}

func blocks(offset, length int64, count int) (extents []segment.Extent) {
	for i := range int64(count) {
		extents = append(extents, segment.Extent{Offset: offset + i*length, Length: length})
	}
	return extents
}

// scan reads the extents as a query does: fetched together, then in small parts.
func (r *rig) scan(s *source, extents []segment.Extent) (missing, downloaded int64) {
	r.Helper()
	remote := r.open(s)
	defer func() { _ = remote.Close() }()
	missing = remote.Missing(extents)
	if err := remote.Fetch(extents); err != nil {
		r.Fatal(err)
	}
	for _, extent := range extents {
		for _, part := range blocks(extent.Offset, extent.Length/10, 10) {
			r.wantBytes(remote, s, part.Offset, part.Length)
		}
	}
	return missing, remote.Downloaded()
}

func TestFetchJoinsAndCachesAcrossRestarts(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(4 << 20)
	for _, step := range []struct {
		name            string
		extents         []segment.Extent
		requests, bytes int64
	}{
		{"neighbours", blocks(1000, 20_000, 5), 1, 100_000},
		{"again", blocks(1000, 20_000, 5), 0, 0},
		{"around them", blocks(0, 200_000, 1), 2, 100_000},
		{"a small gap", append(blocks(300_000, 1000, 1), blocks(301_100, 1000, 1)...), 1, 2100},
		{"a large gap", append(blocks(400_000, 1000, 1), blocks(450_000, 1000, 1)...), 2, 2000},
		{"many", blocks(500_000, 100_000, 15), 3, 1_500_000},
		{"one huge", blocks(2_000_000, 2_100_000, 1), 5, 2_100_000},
	} {
		missing, downloaded := r.scan(s, step.extents)
		if requests := r.requests.Swap(0); requests != step.requests || missing != step.bytes || downloaded != step.bytes {
			t.Errorf("%s: %d requests, %d bytes missing, %d downloaded", step.name, requests, missing, downloaded)
		}
		r.restart()
	}
}

func TestCacheServesWithoutTheTier(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	r.wantWhole(s)
	r.wantRequests(2)
	r.options.Keys = cold.Keys{}
	r.restart()
	r.wantWhole(s)
	r.wantRequests(0)
}

func TestCacheEvictsLeastRecentlyUsed(t *testing.T) {
	r := s3Rig(t)
	r.options.CacheBytes = 250_000
	r.restart()
	a, b, c := r.stored(100_001), r.stored(100_002), r.stored(100_003)
	for _, step := range []struct {
		read     *source
		requests int64
	}{{a, 2}, {b, 2}, {a, 0}, {c, 2}, {a, 0}, {b, 2}} {
		r.wantWhole(step.read)
		r.wantRequests(step.requests)
		r.wantCacheWithinBudget()
	}
	r.options.CacheBytes = 150_000
	r.restart()
	r.wantWhole(c)
	r.wantCacheWithinBudget()
}

func TestWithoutRoomBlocksCostOneRequestAtMost(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(8 << 20)
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]cold.Options{
		"no folder":    {},
		"unwritable":   {CacheDir: notAFolder + "/cache"},
		"small budget": {CacheDir: t.TempDir(), CacheBytes: 50_000},
	} {
		options.Keys = r.options.Keys
		r.options = options
		r.restart()
		r.scan(s, blocks(0, 100_000, 5))
		r.wantRequests(1)
		r.scan(s, blocks(0, 200_000, 40))
		if requests := r.requests.Swap(0); requests > 40 {
			t.Errorf("%s: %d requests for 40 blocks", name, requests)
		}
	}
}

func TestCacheSurvivesPowerCuts(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(5000)
	for _, damage := range []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(data []byte) []byte { return data[:5] },
		func(data []byte) []byte { return data[:len(data)-1] },
		func(data []byte) []byte { return make([]byte, len(data)) },
		func(data []byte) []byte { return append(data, data...) },
	} {
		r.wantWhole(s)
		path := r.cacheFiles()[0]
		if err := os.WriteFile(path, damage(testkit.Must(os.ReadFile(path))), 0o600); err != nil {
			t.Fatal(err)
		}
		r.restart()
		r.wantWhole(s)
		r.requests.Store(0)
		r.wantWhole(s)
		r.wantRequests(0)
	}
}

func TestForgetDownloadsAgain(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(5000)
	remote := r.open(s)
	r.wantBytes(remote, s, 0, 5000)
	remote.Forget()
	r.wantBytes(remote, s, 100, 100)
	r.wantRequests(2)
}

func TestConcurrentReadersShareSmallCache(t *testing.T) {
	r := s3Rig(t)
	r.options.CacheBytes = 100_000
	r.restart()
	sources := []*source{r.stored(80_001), r.stored(80_002), r.stored(80_003)}
	var readers sync.WaitGroup
	for seed := range uint64(6) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 40 {
				s := sources[random.IntN(len(sources))]
				r.scan(s, blocks(random.Int64N(50_000), 10_000, 1+random.IntN(3)))
			}
		})
	}
	readers.Wait()
	r.wantCacheWithinBudget()
}
