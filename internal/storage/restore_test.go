package storage_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/compact/adopt"
	"edgelog/compact/expire"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

var sharedHome = manifest.Home{Tier: "memory://", Prefix: "gateway/"}

// namesake opens another folder that uploads to the same tier under the same name.
func (f *fixture) namesake() *fixture {
	other := newFixture(f.t, f.options)
	other.tier, other.options.Cold = f.tier, f.tier
	other.restart()
	return other
}

func (f *fixture) listing() (listed []reader.Listed) {
	for _, object := range f.tier.list() {
		listed = append(listed, reader.Listed{Object: object})
	}
	return listed
}

func (f *fixture) restore() {
	f.t.Helper()
	f.restoreWith(adopt.Request{Home: sharedHome, Listed: f.listing()})
}

func (f *fixture) restoreWith(request adopt.Request) {
	f.t.Helper()
	outcome, err := adopt.Restore(f.t.Context(), f.Folder, f.Reader, request)
	f.must(err)
	if len(outcome.Incomplete) > 0 {
		f.t.Fatalf("the restore is incomplete: %q", outcome.Incomplete)
	}
	f.must(f.Uploads.Recount(f.t.Context(), f.Reader))
}

func (f *fixture) takeOver() {
	f.t.Helper()
	request := adopt.Request{Home: sharedHome, Listed: f.listing(), TakingOver: true}
	f.restoreWith(request)
	f.must(adopt.TakeOver(f.t.Context(), f.Folder, request))
}

func (f *fixture) loseCatalog() {
	files := f.image()
	delete(files, catalogName)
	f.boot(files)
	f.relist()
}

// signed gives the lines of numbered, each with its writer's name.
func signed(writer string, first, count int) []string {
	lines := numbered(first, count)
	for i := range lines {
		lines[i] = strings.Replace(lines[i], "number", writer, 1)
	}
	return lines
}

// pagesExactly expects pages of 7, in both directions, to give each line once. It returns the lines' cursors.
func (f *fixture) pagesExactly(want []string) (cursors map[string]string) {
	f.t.Helper()
	cursors = map[string]string{}
	for _, forward := range []bool{true, false} {
		var got []string
		for q, more := (store.Query{Form: scan.Raw, Forward: forward, Limit: 7}), true; more; {
			page, result := f.query(q)
			for _, r := range page {
				got, cursors[r.Raw] = append(got, r.Raw), r.Place.Cursor()
			}
			q.After, more = result.Next, result.Next != nil
		}
		f.must(difference(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))))
	}
	return cursors
}

func TestBothGatewaysIngestBetweenTwoRestores(t *testing.T) {
	old := erasable(t)
	f := old.namesake()
	lines := slices.Concat(numbered(0, 100), signed("old", 100, 100), signed("new", 100, 100))
	old.write(lines[:100])
	old.seal()
	old.flushAll()
	f.restore()
	old.write(lines[100:200])
	old.seal()
	old.flushAll()
	f.write(lines[200:])
	f.takeOver()
	before := f.pagesExactly(lines)

	// No record's place changes, whatever becomes of its segment.
	f.must(f.Erase(t.Context(), "device = 'pump-1'"))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "pump-1") })
	for i, step := range []func(){func() { f.must(f.finishErasing()) }, f.loseCatalog, f.flushAll, f.loseCatalog} {
		step()
		for line, cursor := range f.pagesExactly(lines) {
			if cursor != before[line] {
				t.Fatalf("after step %d, %s has moved", i, line)
			}
		}
	}
}

func TestTwoGatewaysOfOneNamePageExactly(t *testing.T) {
	f := erasable(t)
	twin, replacement := f.namesake(), f.namesake()
	lines := slices.Concat(signed("one", 0, 100), signed("twin", 0, 100))
	f.writeSegments(lines[:100], 2)
	f.flushAll()
	twin.writeSegments(lines[100:], 2)
	twin.flushAll()
	replacement.takeOver()
	replacement.pagesExactly(lines)
	replacement.loseCatalog()
	replacement.pagesExactly(lines)
	f.loseCatalog()
	f.pagesExactly(lines)
}

// A start takes the newest head of any segment for sealed, so the log must never fall behind those.
func TestNamesakesHeadsDoNotHideTheLog(t *testing.T) {
	f := erasable(t)
	twin := f.namesake()
	f.writeSegments(numbered(0, 3), 1)
	f.flushAll()
	twin.writeSegments(signed("twin", 10, 30), 10)
	twin.flushAll()
	f.loseCatalog()
	f.write(numbered(100, 1))
	f.seal()
	segments := f.Segments()
	own := segments[len(segments)-1]
	if slices.ContainsFunc(segments, func(seg *manifest.Segment) bool { return seg.ID != own.ID && seg.Head >= own.Head }) {
		t.Errorf("the newest records are in head %d, which is not the newest", own.Head)
	}
}

func TestRestoreTakesOnlyWhatReplacedAnObject(t *testing.T) {
	old, lines := erasable(t), numbered(0, 30)
	old.writeSegments(lines, 1)
	old.flushAll()
	old.must(old.Erase(t.Context(), "device = 'pump-1'"))
	old.must(old.FinishErasing(t.Context(), func(*manifest.Segment) error { return nil }))
	old.flushAll() // while the bucket refuses to delete
	f := old.namesake()
	f.restore()
	f.verify(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "pump-1") }))
}

// A deletion first removes the old object, and only then uploads what is left of it.
func TestOwnDeletionOutlastsAnObjectThatIsBeingReplaced(t *testing.T) {
	old, lines := erasable(t), numbered(0, 30)
	old.writeSegments(lines, 1)
	old.flushAll()
	f := old.namesake()
	f.restore()
	f.must(f.Erase(t.Context(), "device = 'pump-0'"))
	old.must(old.Erase(t.Context(), "device = 'pump-1'"))
	old.must(old.finishErasing())
	f.restore()
	_ = f.finishErasing() // it cannot yet
	old.flushAll()
	f.takeOver()
	f.must(f.finishErasing())
	f.verify(slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "pump-2") }))
}

// An archivingTier refuses one object, as S3 does once a lifecycle rule has archived it.
type archivingTier struct {
	*memoryTier
	archived string
}

func (a *archivingTier) Open(ctx context.Context, object manifest.Object) (reader.Remote, error) {
	if object.Name == a.archived {
		return nil, errors.New("it is archived")
	}
	return a.memoryTier.Open(ctx, object)
}

func TestOneArchivedObjectKeepsOutNoOther(t *testing.T) {
	old, lines := erasable(t), numbered(0, 30)
	old.writeSegments(lines, 3)
	old.flushAll()
	for name, enter := range map[string]func(*fixture){
		"restore": (*fixture).restore,
		"relist": func(f *fixture) {
			files := old.image()
			delete(files, catalogName)
			f.boot(files)
			_ = adopt.All(t.Context(), f.Folder, f.Reader, f.tier.list()) // the answers say what it lacks
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, tier := old.namesake(), &archivingTier{old.tier, old.Segments()[0].Object.Name}
			f.t, f.options.Cold = t, tier
			f.restart()
			enter(f)
			f.restart()
			if incomplete := fmt.Sprint(f.holds(lines[10:])); !strings.Contains(incomplete, "archived") && !strings.Contains(incomplete, "not been listed") {
				t.Errorf("the answer lacks an object, and says %s", incomplete)
			}
			tier.archived = ""
			enter(f)
			f.verify(lines)
		})
	}
}

func TestRecordsThatAreTakenOverGetTheDayOfGrace(t *testing.T) {
	old, lines := erasable(t), numbered(0, 30)
	old.writeSegments(lines, 1)
	old.flushAll()
	f := old.namesake()
	expire.SetRetention(f.Folder, map[string]time.Duration{store.DefaultStream: time.Second})
	f.takeOver()
	if pending := expire.PendingRetentions(f.Folder); len(pending) != 1 || pending[0].Deletes.Records != 30 || pending[0].Seconds < 86000 {
		t.Errorf("the pending retentions are %+v", pending)
	}
}
