package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
)

const (
	// DefaultWait is how long a gateway may take for one reply.
	DefaultWait = 20 * time.Second
	// firstByteWait is for the start of a reply, which takes a gateway no work. So a dead link costs only this.
	firstByteWait = 5 * time.Second
	// Of the gateways that did not answer, this many get a gap each. The rest share one.
	maxSeparateLaggards = 10
)

// A scope is the gateways that one answer is about. The answer may take many queries.
type scope struct {
	names []string // with * for any characters
	wait  time.Duration

	mutex    sync.Mutex
	laggards map[string]error // the gateways that did not answer, and why; later queries do not ask them again
}

type scopeKey struct{}

// Within gives the context for one answer about the gateways that some names pick. A wait of 0 is DefaultWait.
func Within(ctx context.Context, names []string, wait time.Duration) context.Context {
	return context.WithValue(ctx, scopeKey{}, &scope{names: names, wait: cmp.Or(wait, DefaultWait), laggards: map[string]error{}})
}

// IsWithin reports whether a context comes from Within.
func IsWithin(ctx context.Context) bool { return scopeOf(ctx) != nil }

func scopeOf(ctx context.Context) *scope {
	s, _ := ctx.Value(scopeKey{}).(*scope)
	return s
}

// picks reports whether a gateway can have records of a query.
func (s *scope) picks(q *scan.Query, gateway string) bool {
	return scan.MatchesAny(s.names, gateway) && (len(q.Gateways) == 0 || scan.MatchesAny(q.Gateways, gateway)) &&
		!slices.ContainsFunc(q.Fields, func(f scan.Field) bool { return f.Path == gatewayColumn && !mayEqual(f.Value, gateway) })
}

// mayEqual is true for any value that looks like a number, since only the scan knows that 7.0 equals 7.
func mayEqual(value, gateway string) bool {
	return value == gateway || strings.Trim(value, "0123456789+-.eE") == ""
}

func (s *scope) lag(gateway string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.laggards[gateway]
}

func (s *scope) noteLag(gateway string, cause error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.laggards[gateway] = cause
}

// lagGap says why an answer lacks what a gateway has not uploaded.
func lagGap(gateway string, cause error) scan.Gap {
	gap := scan.Gapf(scan.CauseOf(cause), "gateway %s: %v, so the answer lacks what it has not uploaded", gateway, cause)
	gap.Gateway = gateway
	return gap
}

// Shorten keeps a list of gaps, one for each gateway, short enough to read.
func Shorten(gaps []scan.Gap) []scan.Gap {
	if len(gaps) <= maxSeparateLaggards+1 {
		return gaps
	}
	var names []string
	rest := gaps[maxSeparateLaggards:]
	for _, gap := range rest {
		names = append(names, gap.Gateway)
	}
	more := fmt.Sprintf("the same goes for %d more gateways: %s", len(rest), clip.Text(strings.Join(names, ", "), 2*maxGapBytes))
	return append(slices.Clone(gaps[:maxSeparateLaggards]), scan.Gap{Cause: rest[0].Cause, Detail: more})
}
