package storage_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/compact/adopt"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// erasable makes a store whose filters are SQL conditions.
func erasable(t *testing.T) *fixture {
	return newFixture(t, parts.Options{ReadFilter: func(filter string) (q store.Query, err error) {
		return q, restrict(&q, filter, start)
	}})
}

// finishErasing does what package compact does.
func (f *fixture) finishErasing() error {
	err := f.FinishErasing(f.t.Context(), func(*manifest.Segment) error { return nil })
	doomed := f.Folder.Manifest.ObjectsToDelete()
	for _, object := range doomed {
		if !object.Borrowed {
			f.tier.objects.Delete(object.Name)
		}
	}
	return errors.Join(err, f.Folder.Manifest.FinishDeletions(doomed), f.Uploads.Recount(f.t.Context(), f.Reader))
}

// unplug takes the tier away until the function that it returns is called.
func (f *fixture) unplug() (plug func()) {
	objects := map[string]memoryObject{}
	for _, found := range f.tier.objects.Range {
		objects[found.(memoryObject).object.Name] = found.(memoryObject)
	}
	f.tier.objects.Clear()
	return func() {
		for name, object := range objects {
			f.tier.objects.Store(name, object)
		}
	}
}

func TestErasingMatchesAModel(t *testing.T) {
	testkit.Slow(t)
	for seed := range uint64(scaled(6, 1)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			f, random := erasable(t), rand.New(rand.NewPCG(seed, 7))
			var kept []int
			want := func() (lines []string) {
				for _, n := range kept {
					lines = append(lines, numbered(n, 1)...)
				}
				return lines
			}
			for next, step := 0, 0; step < 70; step++ {
				switch random.IntN(9) {
				case 0, 1, 2:
					count := 1 + random.IntN(60)
					for f.write(numbered(next, count)); count > 0; count, next = count-1, next+1 {
						kept = append(kept, next)
					}
					if random.IntN(2) == 0 {
						f.seal()
					}
				case 3:
					f.mergeAll(time.Time{})
				case 4:
					if ids := f.mergeable(store.DefaultStream); len(ids) > 0 {
						for _, do := range f.uploadSteps(ids[0])[:1+random.IntN(4)] {
							f.must(do())
						}
					}
				case 5, 6:
					device, from := random.IntN(3), random.IntN(next+1)
					filters := []struct {
						condition string
						matches   func(int) bool
					}{
						{fmt.Sprintf("device = 'pump-%d'", device), func(n int) bool { return n%3 == device }},
						{fmt.Sprintf("msg LIKE '%%%d'", device), func(n int) bool { return n%10 == device }},
						{fmt.Sprintf("ts < '%s'", start.Add(time.Duration(from/2)*time.Second).Format(time.RFC3339)), func(n int) bool { return n < from/2 }},
					}
					filter := filters[random.IntN(len(filters))]
					f.must(f.Erase(t.Context(), filter.condition))
					kept = slices.DeleteFunc(kept, filter.matches)
				case 7:
					f.must(f.finishErasing())
				case 8:
					f.crash()
				}
				if incomplete := f.holds(want()); len(incomplete) > 0 {
					t.Fatal(incomplete)
				}
			}
			if f.must(f.finishErasing()); len(f.Version().Tombstones) > 0 {
				t.Fatal("it is not done")
			}
			f.verify(want())
			// With nothing but its files and objects to go by, the store must find no more.
			files := f.image()
			delete(files, "catalog.db")
			f.boot(files)
			f.relist()
			f.verify(want())
		})
	}
}

func TestErasingWaitsForTheTier(t *testing.T) {
	f := erasable(t)
	lines := numbered(0, 90)
	f.writeSegments(lines[:60], 2)
	f.flushAll()
	f.write(lines[60:])
	plug := f.unplug()
	f.must(f.Erase(t.Context(), "device = 'pump-1'"))
	if err := f.finishErasing(); err == nil || !(len(f.Version().Tombstones) > 0) {
		t.Fatalf("got %v", err)
	}
	if devices := f.devices(""); len(devices) != 2 || devices[1].ID != "pump-2" || devices[1].Records != 30 {
		t.Errorf("got %+v", devices)
	}
	later := numbered(91, 1) // of the same device
	f.write(later)
	f.restart()
	plug()
	want := append(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "pump-1") }), later...)
	f.holds(want)
	f.must(f.finishErasing())
	f.verify(want)
}

func TestRestoredObjectsAreChangedOnlyAfterTakingOver(t *testing.T) {
	old, lines := erasable(t), numbered(0, 90)
	old.writeSegments(lines, 3)
	old.flushAll()
	var listed []reader.Listed
	f := erasable(t)
	for name, object := range old.tier.objects.Range {
		f.tier.objects.Store(name, object)
		listed = append(listed, reader.Listed{Object: object.(memoryObject).object})
	}
	home := manifest.Home{Tier: "memory://", Prefix: "gateway/"}
	f.restoreWith(adopt.Request{Home: home, Listed: listed})
	f.verify(lines)

	// A record with the time of a restored one must get a later place, also after a restart.
	f.restart()
	twin := strings.Replace(lines[89], "number", "twin", 1)
	f.write([]string{twin})
	f.verify(append(slices.Clone(lines), twin))

	f.must(f.Erase(t.Context(), "device <> 'pump-0'"))
	want := slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "pump-0") })
	if err := f.finishErasing(); err == nil || !strings.Contains(err.Error(), "TakeOver") || len(f.tier.list()) != 3 {
		t.Errorf("got %v and %d objects", err, len(f.tier.list()))
	}
	f.holds(want)
	f.must(adopt.TakeOver(context.Background(), f.Folder, adopt.Request{Home: home, Listed: listed}))
	f.must(f.finishErasing())
	if f.verify(want); len(f.tier.list()) != 0 {
		t.Error("an object stays")
	}
}

func TestMountedGatewaysWithEqualPlacesPageExactly(t *testing.T) {
	const gateways, each = 5, 40
	fleet := newFixture(t, parts.Options{})
	var listed []reader.Listed
	for number := range gateways {
		f := newFixture(t, parts.Options{})
		f.writeSegments(slices.Repeat(numbered(0, 2), each/2), 2)
		f.flushAll()
		for name, object := range f.tier.objects.Range {
			fleet.tier.objects.Store(name, object)
			listed = append(listed, reader.Listed{Object: object.(memoryObject).object, Gateway: fmt.Sprint("plant-", number/2), // clones share a name
				Stream: store.DefaultStream, Oldest: start.UnixNano(), Newest: start.Add(2 * time.Second).UnixNano()})
		}
	}
	var err error
	fleet.options.Fleet, err = reader.NewFleet(listed)
	fleet.must(err)
	fleet.restart()
	counts := map[string]int{}
	for q := (store.Query{Limit: 7}); ; {
		records, result := fleet.query(q)
		for _, r := range records {
			counts[r.Gateway]++
		}
		if q.After = result.Next; q.After == nil {
			break
		}
	}
	if got := fmt.Sprint(counts); got != "map[plant-0:80 plant-1:80 plant-2:40]" {
		t.Errorf("got %s", got)
	}
	if records, _ := fleet.query(store.Query{Fields: []scan.Field{{Path: "gateway", Value: "plant-2"}}}); len(records) != each {
		t.Errorf("got %d records of one gateway", len(records))
	}
	if records, _ := fleet.query(store.Query{Text: []string{"plant"}}); len(records) != 0 {
		t.Error("a gateway's name is taken for a record's text")
	}
	if devices := fleet.devices(""); len(devices) != 6 || devices[5].Gateway != "plant-2" || devices[0].Records != each {
		t.Errorf("got %+v", devices)
	}
}

func TestAPanicInAMergeFailsOnlyThatMerge(t *testing.T) {
	var calls, fatal atomic.Int64
	f := newFixture(t, parts.Options{ReadFilter: func(string) (store.Query, error) {
		return store.Query{Where: func() scan.Filter {
			return func(_ *columnar.Block, rows []uint32) ([]uint32, error) {
				if calls.Add(1) == fatal.Load() {
					panic("a bug")
				}
				return rows[:0], nil
			}
		}}, nil
	}})
	lines := numbered(0, 90)
	f.writeSegments(lines, 3)
	f.must(f.Erase(t.Context(), "nothing"))
	before := len(f.image())
	fatal.Store(calls.Load() + 4) // once the records before the cut are in a file
	err := f.Merge(t.Context(), f.mergeable(store.DefaultStream), start.Add(45*time.Second))
	if err == nil || !strings.Contains(err.Error(), "a bug") || len(f.image()) != before {
		t.Fatalf("got %v, and %d files for %d", err, len(f.image()), before)
	}
	fatal.Store(calls.Load() + 1)
	if err := f.finishErasing(); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Fatalf("got %v", err)
	}
	f.mergeAll(time.Time{})
	f.must(f.finishErasing())
	f.verify(lines)
}
