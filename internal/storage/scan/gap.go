package scan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A Gap is something that an answer lacks. Programs should act on its Cause, and show people its String.
type Gap struct {
	Cause Cause `json:"cause"`

	// These say where the missing records are, as far as that is known. A zero value means anywhere.
	Gateway string       `json:"gateway,omitempty"`
	Stream  string       `json:"stream,omitempty"`
	Devices *DeviceRange `json:"devices,omitempty"`
	Oldest  time.Time    `json:"oldest,omitzero"`
	Newest  time.Time    `json:"newest,omitzero"`

	// Records is the most that can be missing, or 0 if that is unknown. Exact says that just
	// so many went unread, though they need not all have matched the query.
	Records int64 `json:"records,omitempty"`
	Exact   bool  `json:"exact,omitempty"`

	// Detail is the text of the underlying error. For a gap with no times, it is the whole explanation.
	Detail string `json:"detail"`
}

// A DeviceRange is the devices from First to Last in byte order, or from First on if it is OpenEnded.
type DeviceRange struct {
	First     string `json:"first"`
	Last      string `json:"last"`
	OpenEnded bool   `json:"open_ended,omitempty"`
}

// A Cause is the kind of reason for a Gap. The values are part of the HTTP API.
type Cause string

// The causes.
const (
	Damaged     Cause = "damaged"      // stored bytes are lost, or fail their checksum
	Unreachable Cause = "unreachable"  // a cold tier is out of reach
	ColdSkipped Cause = "cold_skipped" // the query asked not to read the cold tier
	ColdLimited Cause = "cold_limit"   // the query has downloaded all that it may
	Unlisted    Cause = "unlisted"     // the catalog does not yet know what a cold tier holds
	NoKey       Cause = "no_key"       // an object is encrypted, and no key that is at hand opens it
	Unreadable  Cause = "unreadable"   // any other failure to read
	Truncated   Cause = "truncated"    // the answer is too large to hold
	Stopped     Cause = "stopped"      // the query failed after part of its answer was sent
	TailSkipped Cause = "tail_skipped" // a tail passed over records, which a query still finds
	Expired     Cause = "expired"      // records expired before a subscriber read them
	Repeated    Cause = "repeated"     // a subscriber lost its exact position, and may get records again
	Erasing     Cause = "erasing"      // counts still include deleted records
	Refused     Cause = "refused"      // an INSERT did not store a row

	GatewayAway    Cause = "gateway_away"    // a gateway is not connected to the hub
	GatewaySlow    Cause = "gateway_slow"    // a gateway did not answer in time
	GatewayRefused Cause = "gateway_refused" // a gateway's rights or daily limit do not allow the answer
)

// Gapf makes a gap that has no known extent, only an explanation.
func Gapf(cause Cause, format string, args ...any) Gap {
	return Gap{Cause: cause, Detail: fmt.Sprintf(format, args...)}
}

// String says in a sentence what is missing, and why.
func (g Gap) String() string {
	if g.Oldest.IsZero() {
		return g.Detail
	}
	records := segment.Records(g.Records)
	switch {
	case g.Records == 0:
		records = "some records"
	case !g.Exact:
		records = "up to " + records
	}
	if g.Devices != nil {
		records += " of " + g.Devices.String() + ","
	}
	return fmt.Sprintf("%s %s were not read: %s", records, segment.Span(g.Oldest.UnixNano(), g.Newest.UnixNano()), g.Detail)
}

// Explain puts gaps into words.
func Explain(gaps []Gap) (sentences []string) {
	for _, gap := range gaps {
		sentences = append(sentences, gap.String())
	}
	return sentences
}

func (r DeviceRange) String() string { return segment.DescribeDevices(r.First, r.Last, r.OpenEnded) }

// maxGaps keeps the list of an answer's gaps short enough to read.
const maxGaps = 40

// AddGaps appends the gaps that are not in the list yet. Once the list is long, it adds just one for each further cause.
func AddGaps(gaps []Gap, more ...Gap) []Gap {
	for _, gap := range more {
		if hasGap(gaps, gap) {
			continue
		}
		if len(gaps) >= maxGaps {
			gap = Gapf(gap.Cause, "there are more gaps like these")
		}
		if !hasGap(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func hasGap(gaps []Gap, gap Gap) bool {
	return slices.ContainsFunc(gaps, func(known Gap) bool { return reflect.DeepEqual(known, gap) })
}

// Errorf makes an error that gives its cause to the gap that it leads to, however it is wrapped.
func Errorf(cause Cause, format string, args ...any) error {
	return &causedError{cause, fmt.Errorf(format, args...)}
}

type causedError struct {
	cause Cause
	error
}

func (e *causedError) Unwrap() error { return e.error }

// CauseOf classifies a failure to read.
func CauseOf(err error) Cause {
	if caused, ok := errors.AsType[*causedError](err); ok {
		return caused.cause
	}
	if errors.Is(err, pack.ErrDamaged) {
		return Damaged
	}
	return Unreadable
}
