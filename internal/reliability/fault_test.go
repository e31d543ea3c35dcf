package reliability

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// A fault fails a step, and with lasting all that follow it in that stage and the next.
type fault struct {
	step    int
	errno   syscall.Errno
	lasting bool
}

// runWithFault plays the scenario with a fault, and also cuts the power after it.
// It returns the step that failed, or "" if there are not that many.
func (g *gateway) runWithFault(f fault) (failed string, err error) {
	image{g.root + "/": nil}.restore(g.t, g.root)
	g.sent, g.noEvidence = nil, "*.lost" // a segment that could not be deleted is set aside later
	c := g.slot.insert(g.t, g.root)
	defer c.eject()
	defer g.stop()
	s, scenesLeft := &scenarioRun{gateway: g, edit: c.locked}, 0
	var afterFault []crash
	random := rand.New(rand.NewPCG(7, uint64(f.step)))
	cutPower := func(step string) {
		afterFault = append(afterFault, crash{"a fault", step, c.cut(random, 1-random.Float64()/4), slices.Clone(g.sent), slices.Clone(s.source)})
	}
	c.fault = func(step vfs.Step) error {
		if slices.Contains([]int{2, 4, 7}, c.steps-f.step) { // while the failure is being cleared up
			cutPower(fmt.Sprint(step))
		}
		if c.steps == f.step {
			failed = fmt.Sprint(step.Op, " ", step.Path)
			if f.lasting {
				scenesLeft = 2
			}
		} else if scenesLeft == 0 {
			return nil
		}
		return f.errno
	}
	for i, stage := range scenario {
		if err := s.playDespiteFaults(stage, i == 0); err != nil {
			return failed, fmt.Errorf("%s: %w", stage.name, err)
		}
		c.locked(func() {
			scenesLeft = max(0, scenesLeft-1)
			if i == len(scenario)-1 {
				cutPower("the end")
			}
		})
	}
	c.locked(func() { c.idle = true })
	if f.lasting { // spare the pause before a failed seal is tried again
		_ = g.Seal(g.t.Context())
	}
	if err := g.checkStillWorks(s.source); err != nil {
		return failed, err
	}
	g.stop()
	c.eject()
	for _, crashed := range afterFault {
		if _, err := g.recoverFrom(crashed, nil); err != nil {
			return failed, fmt.Errorf("%v\n%w", crashed, err)
		}
	}
	return failed, nil
}

// playDespiteFaults expects that a stage may fail, but no start of a folder that exists, and no query.
func (s *scenarioRun) playDespiteFaults(stage stage, creates bool) error {
	if s.DB == nil && !creates && s.start() != nil {
		return nil // its folders have yet to be made
	}
	switch err := stage.play(s); {
	case s.DB == nil && creates:
		return nil
	case s.DB == nil:
		return fmt.Errorf("it does not start: %w", err)
	case err != nil && stage.name == "ingest" && !errors.Is(err, store.ErrUnavailable):
		return fmt.Errorf("this would not be a 503: %w", err)
	}
	lines, err := s.wholeAnswer()
	if err != nil {
		return err
	}
	if _, missing, err := s.sent.audit(lines); err != nil || missing > 0 {
		return fmt.Errorf("%d records are missing: %w", missing, err)
	}
	return nil
}

func TestEachStepFailsInTurn(t *testing.T) {
	testkit.Slow(t)
	for _, lasting := range []bool{false, true} {
		t.Run(fmt.Sprint("lasting=", lasting), func(t *testing.T) {
			t.Parallel()
			g, stride, counts := newGateway(t), rounds("", 11, 1), outcomeCounts{}
			for step := 1; ; step += stride {
				f := fault{step, []syscall.Errno{syscall.EIO, syscall.ENOSPC, syscall.EROFS}[step%3], lasting}
				failed, err := g.runWithFault(f)
				if err != nil {
					t.Fatalf("%+v, at %s: %v", f, failed, err)
				} else if failed == "" {
					break
				}
				op, _, _ := strings.Cut(failed, " /")
				counts[op]++
			}
			t.Log("steps failed:", counts)
		})
	}
}

// loseObjects copies the local segments to the tier, as upload_after does, and then takes those objects away,
// as a lifecycle rule does. The next flush has to notice.
func (s *scenarioRun) loseObjects() error {
	ctx := s.t.Context()
	uploader, err := s.tiers.Uploader(ctx, s.Uploads, s.coldURL, "plant")
	if err != nil {
		return err
	}
	for _, seg := range s.Segments() {
		if seg.FileBytes == 0 {
			continue
		}
		object, err := uploader.Upload(ctx, seg)
		if err == nil {
			err = s.tiers.Delete(ctx, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flakyBucket puts a proxy before a test bucket. It gives the failure in reply to the requests that fails picks:
// either at once, or after the request has taken effect.
func flakyBucket(t *testing.T, g *gateway, failure http.HandlerFunc, fails func() (fail, afterEffect bool)) {
	g.coldURL, g.keys = s3test.StartBehind(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		fail, afterEffect := fails()
		if !fail {
			bucket.ServeHTTP(w, r)
			return
		}
		if afterEffect {
			bucket.ServeHTTP(httptest.NewRecorder(), r)
		}
		failure(w, r)
	})
}

func TestEachBucketCallFailsInTurn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, failure := range map[string]http.HandlerFunc{
		"overloaded": func(w http.ResponseWriter, _ *http.Request) {
			s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown", "slow down")
		},
		"foreign 404": s3test.ForeignReplies["page 404"],
		"foreign 200": s3test.ForeignReplies["page 200"],
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs, stride := 0, rounds("", 13, 1)
			for call, reached := 2, true; reached && !t.Failed(); call += stride { // each call twice: before and after its effect
				t.Run(fmt.Sprint(call), func(t *testing.T) { reached = failBucketCall(t, failure, int64(call/2), call%2 == 1) })
				runs++
			}
			t.Log("bucket calls failed:", runs-1)
		})
	}
}

// failBucketCall plays the scenario with a bucket that fails from one call on, and reports whether there were that many.
func failBucketCall(t *testing.T, failure http.HandlerFunc, call int64, afterEffect bool) (reached bool) {
	g := newGateway(t)
	var calls atomic.Int64
	var down, over atomic.Bool // for the rest of the stage, so that no retry hides the failure
	flakyBucket(t, g, failure, func() (bool, bool) {
		first := calls.Add(1) == call && !over.Load()
		return down.Swap(down.Load() || first) || first, first && afterEffect
	})
	s := &scenarioRun{gateway: g, edit: func(edit func()) { edit() }}
	for _, stage := range scenario {
		if err := stage.play(s); err != nil && !down.Load() && !reached {
			t.Fatalf("%s: %v", stage.name, err)
		}
		if down.Load() { // the worst time to repair
			if result, err := g.Repair(t.Context(), true); err != nil || len(result.Repaired)+len(result.Lost) > 0 {
				t.Fatalf("after %s, repair gave %+v, %v", stage.name, result, err)
			}
		}
		reached = down.Swap(false) || reached
	}
	over.Store(true)
	testkit.Check(t, s.restart()) // which forgets that the tier was down
	testkit.Check(t, g.checkStillWorks(s.source))
	testkit.Check(t, g.verifyObjects())
	return reached
}

// verifyObjects expects the bucket to hold just the objects that the catalog lists.
func (g *gateway) verifyObjects() error {
	objects, err := cold.New(cold.Options{Keys: g.keys}).List(g.t.Context(), g.Version().Homes[0])
	if err == nil && len(objects) != len(slices.DeleteFunc(g.Segments(), func(seg *manifest.Segment) bool { return seg.Object == nil })) {
		err = fmt.Errorf("the bucket holds %+v, and the catalog lists %+v", objects, g.Segments())
	}
	return err
}

// The system takes the pages of a failed sync for written, and shows them to the next process.
func TestARetryAfterAFailedSyncAndARestartIsSafe(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	image{g.root + "/": nil}.restore(t, g.root)
	c := g.slot.insert(t, g.root)
	defer c.eject()
	defer g.stop()
	testkit.Check(t, g.start())
	first, retried := g.sent.issue(40), g.sent.issue(400)
	testkit.Check(t, g.send("", first))
	retry := func() error {
		_, err := g.Append(t.Context(), strings.NewReader(retried.body()), store.AppendOptions{IdempotencyKey: "once"})
		return err
	}
	c.locked(func() {
		c.fault = func(step vfs.Step) error {
			if step.Op == vfs.OpSync {
				return syscall.EIO
			}
			return nil
		}
	})
	if retry() == nil {
		t.Fatal("a batch was acknowledged without a sync")
	}
	g.stop()
	c.locked(func() { c.fault = nil })
	testkit.Check(t, g.start())
	testkit.Check(t, retry())
	g.sent.set(first, kept)
	g.sent.set(retried, kept)
	var left image
	c.locked(func() { left = c.cut(rand.New(rand.NewPCG(1, 1)), 0) })
	g.stop()
	c.eject()
	if _, err := g.recoverFrom(crash{"a retry", "nothing", left, slices.Clone(g.sent), nil}, nil); err != nil {
		t.Error(err)
	}
}
