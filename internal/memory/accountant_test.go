package memory

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	mib    = 1 << 20
	budget = 64 * mib
)

// grow starts to grow a claim, and returns a function that reports whether it has.
func grow(t *testing.T, claim *Claim, bytes int64) (isGranted func() bool) {
	granted := make(chan struct{})
	go func() {
		if claim.Grow(t.Context(), bytes) == nil {
			close(granted)
		}
	}()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		select {
		case <-granted:
			return true
		default:
			return false
		}
	}
}

func holding(a *Accountant, class Class, bytes int64) *Claim {
	claim := a.Claim(class)
	claim.Set(bytes)
	return &claim
}

func TestSharesAddUpToTheBudget(t *testing.T) {
	sum := int64(programShare + cacheShare + commonShare)
	for _, share := range shares {
		sum += share.reserve
	}
	if sum != wholeShare {
		t.Errorf("the shares add up to %d KiB of %d", sum, wholeShare)
	}
}

func TestAReserveCannotBeTakenByOthers(t *testing.T) {
	a := New(budget)
	holding(a, Table, budget)
	for class, account := range a.accounts[:] {
		claim := a.Claim(Class(class))
		if account.reserve > 0 && !claim.TryGrow(account.reserve) || claim.TryGrow(1) {
			t.Errorf("class %d got %d bytes, and its reserve is %d", class, claim.Bytes(), account.reserve)
		}
	}
}

func TestALargeRequestRunsAloneAndInItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(budget)
		first, large, small := holding(a, Work, mib), a.Claim(Work), a.Claim(Work)
		hasLarge, hasSmall := grow(t, &large, 2*budget), grow(t, &small, 1)
		if hasLarge() || hasSmall() {
			t.Fatal("a request did not wait")
		}
		first.Release()
		if !hasLarge() || hasSmall() {
			t.Fatal("the large request is not running alone")
		}
		large.Release()
		if !hasSmall() {
			t.Fatal("the small request still waits")
		}
	})
}

func TestHoldersThatAllGrowGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(budget)
		half := a.Limit(Piece) / 2
		first, second, newcomer := holding(a, Piece, half), holding(a, Piece, half), a.Claim(Piece)
		hasNewcomer, hasFirst, hasSecond := grow(t, &newcomer, half), grow(t, first, half), grow(t, second, half)
		if !hasFirst() || hasSecond() || hasNewcomer() {
			t.Fatal("the first holder is not the only one to go on")
		}
		first.Release()
		if !hasSecond() || hasNewcomer() {
			t.Fatal("the second holder did not go before the newcomer")
		}
	})
}

func TestARequestThatGivesUpLetsTheNextGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, tooLong := New(budget), errors.New("too long")
		holding(a, Work, mib)
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, tooLong)
		defer cancel()
		go func() {
			if claim, err := a.Acquire(ctx, Work, budget); !errors.Is(err, tooLong) || claim.Bytes() != 0 {
				t.Errorf("got %d bytes and %v", claim.Bytes(), err)
			}
		}()
		synctest.Wait()
		if _, err := a.Acquire(t.Context(), Work, mib); err != nil || a.Used(Work) != 2*mib || a.HasWaiters(Work) {
			t.Errorf("%d bytes are used, and the error is %v", a.Used(Work), err)
		}
	})
}

func TestABorrowerShrinksOnlyForThoseWhoNeedTheCommonShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(budget)
		head := holding(a, Head, a.accounts[Head].reserve+a.common-a.Limit(Piece))
		holding(a, Piece, a.Limit(Piece))
		grow(t, new(a.Claim(Piece)), 1)
		if a.ShouldShrink(Head) {
			t.Error("the head should shrink for a class that is at its own limit")
		}
		holding(a, Answer, a.accounts[Answer].reserve)
		hasAnswer := grow(t, new(a.Claim(Answer)), 4*mib)
		if hasAnswer() || !a.ShouldShrink(Head) {
			t.Error("the head need not shrink for a query that waits")
		}
		head.Set(a.accounts[Head].reserve)
		if !hasAnswer() || a.ShouldShrink(Head) {
			t.Error("shrinking the head did not help")
		}
	})
}

func TestALargeBodyWaitsAWhileForTheHeadsToShrink(t *testing.T) {
	for _, doShrink := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			a := New(budget)
			head, body := holding(a, Head, 12*mib), a.Claim(LargeBody)
			isGranted := grow(t, &body, 8*mib)
			if isGranted() || !a.ShouldShrink(Head) {
				t.Fatal("the body was granted beside full heads, or they were not asked to shrink")
			}
			if doShrink {
				head.Set(3 * mib)
			} else {
				time.Sleep(headPatience)
			}
			if !isGranted() {
				t.Errorf("the body still waits; the heads have shrunk: %v", doShrink)
			}
		})
	}
}

// A deadlock would make synctest panic.
func TestWorkThatKeepsTheOrderOfClassesAlwaysEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(budget)
		var workers sync.WaitGroup
		for seed := range uint64(200) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for class := range classCount {
					claim := a.Claim(class)
					defer claim.Release()
					for range random.IntN(3) {
						if err := claim.Grow(t.Context(), 1<<random.IntN(26)); err != nil {
							t.Error(err)
						}
						time.Sleep(time.Duration(random.IntN(100)))
					}
				}
			})
		}
		workers.Wait()
		if a.borrowed != 0 || a.waiting != 0 {
			t.Errorf("%d bytes are still borrowed, and %d requests wait", a.borrowed, a.waiting)
		}
	})
}

func TestAnUncontendedAcquireAllocatesNothing(t *testing.T) {
	a := New(budget)
	allocations := testing.AllocsPerRun(100, func() {
		claim, _ := a.Acquire(t.Context(), Work, mib)
		claim.Release()
	})
	if allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
