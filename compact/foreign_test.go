package compact_test

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

// eachPortal runs a test with each kind of portal, which answers in the bucket's place while portalUp is set.
func eachPortal(t *testing.T, test func(g *gateway, url string, portalUp *atomic.Bool)) {
	for name, foreign := range s3test.ForeignReplies {
		for scope, onlyObjects := range map[string]bool{"all requests": false, "objects only": true} {
			t.Run(name+"/"+scope, func(t *testing.T) {
				portalUp := new(atomic.Bool)
				url, keys := s3test.StartBehind(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
					if portalUp.Load() && (!onlyObjects || !r.URL.Query().Has("list-type")) {
						foreign(w, r)
					} else {
						bucket.ServeHTTP(w, r)
					}
				})
				test(newGateway(t, keys), url, portalUp)
			})
		}
	}
}

func TestForeignReplyWritesNothingOff(t *testing.T) {
	testkit.Slow(t)
	eachPortal(t, func(g *gateway, url string, portalUp *atomic.Bool) {
		g.write(0, 0, 0)
		g.wantFlush(url, 0, 3, 1)
		portalUp.Store(true)
		if result := must(g.db.Repair(g.Context(), true)); len(result.Lost)+len(result.Repaired) > 0 || len(result.Problems) == 0 {
			g.Errorf("repair gave %+v", result)
		}
		portalUp.Store(false)
		g.reopen()
		g.wantAllRecords()
	})
}

func TestForeignReplyDeletesNothing(t *testing.T) {
	testkit.Slow(t)
	eachPortal(t, func(g *gateway, url string, portalUp *atomic.Bool) {
		g.write(0)
		g.wantFlush(url, 0, 1, 1)
		g.check(g.db.Discard(g.Context(), g.db.Segments()[0].ID))
		portalUp.Store(true)
		if left, err := g.Purge(g.Context()); left != 1 || !errors.Is(err, store.ErrUnreachable) {
			g.Errorf("%d objects are left to delete; error: %v", left, err)
		}
		portalUp.Store(false)
		must(g.Purge(g.Context()))
		g.wantObjects(url, 0)
	})
}

func TestForeignReplyStoresNothing(t *testing.T) {
	testkit.Slow(t)
	eachPortal(t, func(g *gateway, url string, portalUp *atomic.Bool) {
		portalUp.Store(true)
		g.writeSegment(0)
		_, flushErr := g.flush(url, 0)
		_, exportErr := must(g.tiers.Destination(url, g.dir+"/spool", nil)).Write(g.Context(), "part", func(w io.Writer) error {
			_, err := io.WriteString(w, "records")
			return err
		})
		noticeErr := g.tiers.PutNotice(g.Context(), manifest.Notice{Object: manifest.Object{Tier: url, Name: "gw/.deleting/1"}, Content: []byte("filter")})
		for what, err := range map[string]error{"flush": flushErr, "export": exportErr, "notice": noticeErr} {
			if !errors.Is(err, store.ErrUnreachable) {
				g.Errorf("%s gave %v", what, err)
			}
		}
		g.wantSegments(1, 0)
	})
}

func TestForeignReplyIsNoListing(t *testing.T) {
	testkit.Slow(t)
	eachPortal(t, func(g *gateway, url string, portalUp *atomic.Bool) {
		g.write(0)
		g.wantFlush(url, 0, 1, 1)
		g.close()
		g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
		g.open()
		portalUp.Store(true)
		if err := g.Relist(g.Context()); !errors.Is(err, store.ErrUnreachable) {
			g.Errorf("listing gave %v", err)
		}
		portalUp.Store(false)
		g.reopen()
		g.check(g.Relist(g.Context()))
		g.wantAllRecords()
	})
}

func TestForeignReplyDropsNoLocalCopy(t *testing.T) {
	testkit.Slow(t)
	eachPortal(t, func(g *gateway, url string, portalUp *atomic.Bool) {
		g.writeSegment(0)
		g.copyAll(url)
		portalUp.Store(true)
		if _, err := g.flush(url, 0); !errors.Is(err, store.ErrUnreachable) {
			g.Errorf("flush gave %v", err)
		}
		g.wantSegments(1, 1)
	})
}

// swapDisk puts a blank disk in a folder tier's place, as the manual says to.
func (g *gateway) swapDisk(usb string) (swapBack func()) {
	g.check(errors.Join(os.Rename(usb, usb+".old"), os.Mkdir(usb, 0o700), os.WriteFile(usb+"/edgelog-tier", nil, 0o600)))
	return func() { g.check(errors.Join(os.Rename(usb, usb+".new"), os.Rename(usb+".old", usb))) }
}

// eachSwap has two objects on a disk that is then swapped for one with a third.
func eachSwap(t *testing.T, test func(g *gateway, url string, swapBack func())) {
	for name, hasID := range map[string]bool{"disk with an id": true, "disk from before ids": false} {
		t.Run(name, func(t *testing.T) {
			g, usb := newGateway(t, cold.Keys{}), t.TempDir()+"/usb"
			if !hasID {
				g.check(errors.Join(os.MkdirAll(usb+"/plant%207", 0o700), os.WriteFile(usb+"/edgelog-tier", nil, 0o600)))
			}
			for _, device := range []string{"a", "b"} {
				g.send("logs", device, 0)
				g.wantFlush("file://"+usb, 0, 1, 1)
			}
			swapBack := g.swapDisk(usb)
			if result := must(g.db.Repair(g.Context(), true)); len(result.Lost) > 0 {
				g.Fatalf("with a blank disk, repair gave %+v", result)
			}
			g.send("logs", "c", 0)
			g.wantFlush("", 0, 1, 1)
			g.reopen()
			test(g, "file://"+usb, swapBack)
		})
	}
}

func (g *gateway) discardHeads(heads ...int) {
	segments := g.db.Segments()
	slices.SortFunc(segments, func(a, b *manifest.Segment) int { return cmp.Compare(a.Head, b.Head) })
	for _, i := range heads {
		g.check(g.db.Discard(g.Context(), segments[i].ID))
	}
}

func TestSwappedDiskIsNotAskedAboutTheOldOne(t *testing.T) {
	eachSwap(t, func(g *gateway, url string, swapBack func()) {
		if result := must(g.db.Repair(g.Context(), true)); len(result.Lost) > 0 || len(result.Problems) != 2 {
			g.Errorf("repair gave %+v", result)
		}
		g.discardHeads(0, 2)
		if left, err := g.Purge(g.Context()); left != 1 || err == nil || !strings.Contains(err.Error(), remedy.Forget.String()) {
			g.Errorf("%d objects are left to delete; error: %v", left, err)
		}
		g.wantObjects(url, 0)
		swapBack()
		g.check(g.FinishErasing(g.Context()))
		g.wantObjects(url, 1)
		g.wantDevices("b")
	})
}

func TestOldDiskCanBeForgotten(t *testing.T) {
	eachSwap(t, func(g *gateway, url string, _ func()) {
		g.discardHeads(0)
		if lost, err := g.Forget(g.Context(), url, false); err != nil || lost.Records != 1 {
			g.Fatalf("forgot %+v, %v", lost, err)
		}
		g.check(g.FinishErasing(g.Context()))
		g.wantDevices("c")
		if _, err := g.Forget(g.Context(), url, false); !errors.Is(err, store.ErrInvalid) || len(g.db.Version().Homes) != 1 {
			g.Errorf("forgetting the disk that is there: %v", err)
		}
	})
}
