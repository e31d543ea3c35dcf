package cold_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/store"
)

// A ledger has room for all or for nothing.
type ledger struct {
	mutex sync.Mutex
	full  bool
	store.Traffic
}

func (l *ledger) Reserve(int64) (func(), bool) { return func() {}, !l.full }

func (l *ledger) CountTraffic(more store.Traffic) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Uploaded, l.Downloaded = l.Uploaded+more.Uploaded, l.Downloaded+more.Downloaded
	l.Puts, l.Gets, l.Lists, l.Deletes = l.Puts+more.Puts, l.Gets+more.Gets, l.Lists+more.Lists, l.Deletes+more.Deletes
}

func (l *ledger) total() store.Traffic {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.Traffic
}

func TestDeleteClearsTierAndCache(t *testing.T) {
	eachKind(t, func(r *rig) {
		kept, borrowed, doomed := r.stored(1000), r.stored(2000), r.stored(3000)
		borrowed.Object.Borrowed = true
		reading := r.open(doomed)
		for _, s := range []*source{borrowed, doomed, doomed} { // what is gone is no error
			if s != doomed || len(r.objects()) == 3 {
				r.wantWhole(s)
			}
			if err := r.tiers.Delete(r.Context(), *s.Object); err != nil {
				r.Fatal(err)
			}
		}
		_, _ = reading.Index()
		if objects := r.objects(); len(objects) != 2 || len(r.cacheFiles()) != 0 {
			r.Errorf("%d files are cached, and the tier has %v", len(r.cacheFiles()), objects)
		}
		r.wantWhole(kept)
		r.wantWhole(borrowed)
	})
}

func TestCacheGivesWayToTheDiskBudget(t *testing.T) {
	r, room := s3Rig(t), new(ledger)
	r.tiers.SetBudgets(room.Reserve, room.CountTraffic)
	first, second := r.stored(1000), r.stored(2000)
	r.wantWhole(first)
	room.full = true
	if r.wantWhole(second); len(r.cacheFiles()) != 0 {
		t.Errorf("%d files are cached", len(r.cacheFiles()))
	}
}

func TestUploadsShareTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := folderRig(t)
		pacer := cold.NewPacer(func() int64 { return 1000 })
		r.stored(1)
		start := time.Now()
		var uploads sync.WaitGroup
		for _, url := range []string{r.url, r.url + "2"} {
			uploads.Go(func() {
				s := newSource(300_000 - 320)
				uploader := testkit.Must(r.tiers.Uploader(t.Context(), s, url, "gw"))
				uploader.Pacer = pacer
				testkit.Must(uploader.Upload(t.Context(), s.Segment))
			})
		}
		if uploads.Wait(); (time.Since(start) - 600*time.Second).Abs() > time.Second {
			t.Errorf("600 kB took %v", time.Since(start))
		}
	})
}

func TestEachTierHasItsKeysAndClass(t *testing.T) {
	r := s3Rig(t)
	url := testkit.Must(cold.ParseURL(r.url))
	r.misbehave(http.MethodPut, func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, request.Body)
		s3test.Refuse(w, http.StatusBadRequest, "InvalidStorageClass", request.Header.Get("X-Amz-Storage-Class"))
	})
	r.tiers.SetAccess(cold.Options{Access: map[string]cold.Access{url: {Keys: r.options.Keys, StorageClass: "STANDARD_IA"}}})
	wantError(t, r.upload(newSource(10)), "STANDARD_IA (InvalidStorageClass); correct storage_class")
	r.tiers.SetAccess(cold.Options{Keys: r.options.Keys, Access: map[string]cold.Access{url: {}}})
	wantError(t, r.upload(newSource(10)), "no keys")
}

func TestSilentFolderIsUnreachableUntilItAnswers(t *testing.T) {
	r := folderRig(t)
	s := r.stored(1000)
	r.restart()
	r.tiers.SetTimeouts(impatience/3, impatience/3)
	// Opening a pipe with no writer hangs, as a dead share does.
	pipe := filepath.Join(strings.TrimPrefix(r.url, "file://"), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pipe", s.Object.Name} {
		if _, err := r.tiers.Open(t.Context(), manifest.Object{Tier: r.url, Name: name}); !errors.Is(err, store.ErrUnreachable) {
			t.Errorf("opening %s: %v", name, err)
		}
	}
	_ = testkit.Must(os.OpenFile(pipe, os.O_WRONLY, 0)).Close()
	testkit.Eventually(t, "the folder to answer", func() bool { return r.tiers.Probe(t.Context(), s.homes[0]) == nil })
	r.wantWhole(s)
}

func TestOSSMockKeepsItsRules(t *testing.T) {
	r := ossRig(t)
	s := r.stored(1000)
	got := make([]byte, 400)
	if _, err := testkit.Must(r.tiers.Bucket(r.url)).Read(t.Context(), s.Object.Name, s.Object.Size, got, 1000); err == nil || !strings.Contains(err.Error(), "1320 bytes in all") {
		t.Errorf("a range that is too long gave %v", err)
	}
	r.url += "&addressing=path"
	wantError(t, r.upload(newSource(10)), "virtual hosted style")
}
