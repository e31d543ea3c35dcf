package compact_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

func eachTier(t *testing.T, test func(g *gateway, url string)) {
	t.Run("folder", func(t *testing.T) { test(newGateway(t, cold.Keys{}), "file://"+t.TempDir()) })
	t.Run("s3", func(t *testing.T) {
		url, keys := s3test.Start(t)
		test(newGateway(t, keys), url)
	})
}

func TestRecordsSurviveEveryStage(t *testing.T) {
	eachTier(t, func(g *gateway, url string) {
		g.writeSegment(50*day, 40*day, 20*day)
		g.writeSegment(31*day, 29*day)
		g.write(2*day, 0, -60*day)
		if result := must(g.Compact(g.Context())); result.SealedRecords != 3 || result.SegmentsBefore < 3 || result.SegmentsAfter != 1 {
			g.Fatalf("compacted %+v", result)
		}
		g.wantAllRecords()

		if result := must(g.Flush(g.Context(), compact.FlushOptions{ColdURL: url})); result.Records != 3 || result.ColdURL != url {
			g.Fatalf("the hot window moved %+v", result)
		}
		g.wantAllRecords()

		g.write(45*day, time.Hour) // late for what has gone
		g.wantFlush("", day, 4, 1)
		g.wantFlush("", day, 0, 0)
		g.wantSegments(2, 2)
		g.wantAllRecords()

		g.wantFlush("", 0, 3, 1)
		g.close()
		g.open()
		g.wantSegments(0, 3)
		g.wantAllRecords()
	})
}

func TestLostCatalogIsRelisted(t *testing.T) {
	eachTier(t, func(g *gateway, url string) {
		g.write(50*day, 40*day, 30*day, 0)
		g.wantFlush("file://"+g.TempDir(), 45*day, 1, 1)
		g.wantFlush(url, day, 2, 1)
		g.close()
		g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
		g.open()
		if _, incomplete := g.query(); len(incomplete) == 0 {
			g.Error("the answer claims to be whole")
		}
		g.check(g.Relist(g.Context()))
		g.wantSegments(1, 2)
		g.wantAllRecords()
	})
}

func TestLostCatalogDoublesNoUploadedSegment(t *testing.T) {
	g, url := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	g.writeSegment(0)
	uploader := must(cold.New(cold.Options{}).Uploader(t.Context(), g.db.Uploads, url, "gw"))
	must(uploader.Upload(t.Context(), g.db.Segments()[0]))
	g.writeSegment(0)
	g.close()
	g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
	g.open()
	must(g.Compact(t.Context()))
	g.wantFlush("", 0, 2, 2)
	g.wantAllRecords()
}

func TestFlushFinishesInterruptedUpload(t *testing.T) {
	eachTier(t, func(g *gateway, url string) {
		g.write(0)
		g.wantFlush(url, 0, 1, 1)
		g.writeSegment(0, 0)
		name := "plant%207/logs/20400101T000000Z-20400101T000000Z-0123456789abcdef"
		id := g.db.Segments()[1].ID
		g.check(g.db.Uploads.Begin(context.Background(), id, url, name))
		g.writeSegment(0)
		if result := must(g.Compact(g.Context())); result.Merges != 0 || g.Status().BacklogSegments != 1 {
			g.Fatalf("compacted %+v, status %+v", result, g.Status())
		}
		g.wantFlush("", day, 2, 1)
		if object := g.db.Segments()[1].Object; object.Name != name {
			g.Errorf("uploaded as %s", object.Name)
		}
		g.wantAllRecords()
	})
}

func TestUnmountedDiskTakesNothing(t *testing.T) {
	g, usb := newGateway(t, cold.Keys{}), filepath.Join(t.TempDir(), "usb")
	g.write(50*day, 0)
	g.wantFlush("file://"+usb, day, 1, 1)
	g.check(errors.Join(os.Rename(usb, usb+".disk"), os.Mkdir(usb, 0o700)))
	if _, err := g.flush("", 0); !errors.Is(err, store.ErrUnreachable) || len(must(os.ReadDir(usb))) > 0 {
		t.Fatalf("flushed into the mount point; error: %v", err)
	}
	if lines, incomplete := g.query(); len(lines) != 1 || len(incomplete) == 0 {
		t.Errorf("%d records; incomplete: %q", len(lines), incomplete)
	}
	g.check(errors.Join(os.Remove(usb), os.Rename(usb+".disk", usb)))
	g.wantFlush("", 0, 1, 1)
	g.wantAllRecords()
}

func TestStuckUploadBlocksNoMerge(t *testing.T) {
	uploading, fail := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") {
			_, _ = w.Write([]byte("<ListBucketResult/>"))
			return
		}
		if r.Method == http.MethodPut {
			close(uploading)
			<-fail
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()

	g := newGateway(t, cold.Keys{ID: "some-id", Secret: "some-secret"})
	g.write(50 * day)
	flushed := make(chan error)
	go func() {
		_, err := g.flush("s3://logs?endpoint="+server.URL, day)
		flushed <- err
	}()
	<-uploading
	g.writeSegment(0)
	g.writeSegment(0)
	result, err := g.Compact(t.Context())
	close(fail)
	if err != nil || result.Merges != 1 {
		t.Errorf("compacted %+v, %v", result, err)
	}
	if err := <-flushed; !errors.Is(err, store.ErrUnreachable) {
		t.Errorf("the flush gave %v", err)
	}
	g.wantSegments(2, 0)
	g.wantAllRecords()
}

func TestDamagedSegmentStopsNoOther(t *testing.T) {
	g := newGateway(t, cold.Keys{})
	g.writeSegment(50 * day)
	g.damage(must(filepath.Glob(filepath.Join(g.dir, "segments", "*")))[0])
	g.writeSegment(40 * day)
	g.writeSegment(30 * day)
	result, err := g.flush("file://"+t.TempDir(), 0)
	if result.Records != 2 || result.Segments != 1 || err == nil || !strings.Contains(err.Error(), remedy.Check.String()) {
		t.Errorf("flushed %+v, %v", result, err)
	}
}

// damage zeroes all but the two meta pages of a segment's file.
func (g *gateway) damage(path string) {
	data := must(os.ReadFile(path))
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt(make([]byte, len(data)-8192), 8192))
	g.check(file.Close())
}

func TestBadFlushIsInvalid(t *testing.T) {
	g := newGateway(t, cold.Keys{})
	url := "file://" + t.TempDir()
	_, noURL := g.flush("", 0)
	_, badURL := g.flush("/tmp", 0)
	_, negative := g.flush(url, -day)
	_, noTiers := compact.New(g.db.Folder, g.db.Reader, nil, compact.Options{ColdURL: url}).Flush(t.Context(), compact.FlushOptions{})
	for want, err := range map[string]error{"Options.Cold": noURL, "file:///": badURL, "negative": negative, "without cold tiers": noTiers} {
		if !errors.Is(err, store.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestASecondUploadAfterALostCatalogLeavesNoStrayObject(t *testing.T) {
	g, url := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	g.writeSegment(0)
	upload := func() {
		uploader := must(g.tiers.Uploader(t.Context(), g.db.Uploads, url, g.options.Gateway))
		must(uploader.Upload(t.Context(), g.db.Segments()[0]))
	}
	upload()
	g.close()
	g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
	g.open()
	upload() // before the tier has been listed
	g.check(g.Relist(g.Context()))
	g.check(g.FinishErasing(g.Context()))
	if objects := g.objects(url); len(objects) != 1 || objects[0].Name != g.db.Segments()[0].Object.Name {
		t.Errorf("the tier has %v", objects)
	}
	g.wantAllRecords()
}
