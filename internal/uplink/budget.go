package uplink

import (
	"net"
	"sync"
	"time"
)

const day = 24 * time.Hour

// A program cannot see the headers of TCP and IP, but a carrier bills them. So they are estimated.
const (
	packetBytes = 1400   // the most that one packet carries on a mobile network
	headerBytes = 2 * 52 // of a packet, and of its acknowledgement
	// connectionBytes is the seven packets that open and close a connection.
	connectionBytes = 7 * 56
)

// OnWire estimates what the link carries for a write of so many bytes.
func OnWire(bytes int) int64 {
	return int64(bytes + (bytes+packetBytes-1)/packetBytes*headerBytes)
}

// Usage is what a Budget has counted. Its owner stores it, so that a restart does not begin a new day.
type Usage struct {
	Total int64 `json:"total"` // ever
	Today int64 `json:"today"`

	Day int64 `json:"day"` // since 1970, in UTC
	// Ran is how long the program has run during that day. It ends the day if the clock does not.
	Ran time.Duration `json:"ran"`
}

// A Budget counts the bytes of some connections in both directions, against a daily limit. It refuses nothing by
// itself, since half a message is wasted: ask Allows before sending. It is safe for concurrent use.
//
// A new day begins at midnight UTC, or after 24 hours of running. A clock that goes back begins none,
// so a gateway that wakes in 1970 after each power cut stays within its limit.
type Budget struct {
	now func() time.Time

	mutex   sync.Mutex
	limit   int64
	usage   Usage
	checked time.Time // when usage.Ran was brought up to date, on the monotonic clock
}

// NewBudget goes on from a stored Usage, which may be zero. A limit of 0 is none. The function now reads the wall clock.
func NewBudget(limit int64, usage Usage, now func() time.Time) *Budget {
	return &Budget{now: now, limit: limit, usage: usage, checked: time.Now()}
}

// SetLimit changes the limit, and keeps what has been counted.
func (b *Budget) SetLimit(limit int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.limit = limit
}

// Count charges the budget for a new TCP connection, and returns it wrapped so that its bytes are charged too.
func (b *Budget) Count(conn net.Conn) net.Conn {
	b.Add(connectionBytes)
	return Count(conn, func(sent, received int) { b.Add(OnWire(sent + received)) })
}

// Add charges bytes.
func (b *Budget) Add(bytes int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.advance()
	b.usage.Today, b.usage.Total = b.usage.Today+bytes, b.usage.Total+bytes
}

// Allows reports whether so many more bytes would stay within today's limit.
func (b *Budget) Allows(bytes int64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.advance()
	return b.limit == 0 || b.usage.Today+bytes <= b.limit
}

// Usage returns the counts as of now.
func (b *Budget) Usage() Usage {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.advance()
	return b.usage
}

// UntilNextDay is how long today lasts, unless the clock is set meanwhile.
func (b *Budget) UntilNextDay() time.Duration {
	usage := b.Usage()
	midnight := time.Unix((usage.Day+1)*int64(day/time.Second), 0)
	return min(midnight.Sub(b.now()), day-usage.Ran)
}

// advance begins a new day if it is time to.
func (b *Budget) advance() {
	checked := time.Now()
	b.usage.Ran, b.checked = b.usage.Ran+checked.Sub(b.checked), checked
	if today := b.now().Unix() / int64(day/time.Second); today > b.usage.Day || b.usage.Ran >= day {
		b.usage = Usage{Total: b.usage.Total, Day: today}
	}
}
