package kafka

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"edgelog/internal/config"
	"edgelog/internal/memory"
)

const (
	// A reply longer than largeBytes is one batch that is larger than we asked for.
	largeBytes = fetchBytes * 5 / 4
	// unpackBytes is the memory that compressed batches may take at a time, give or take the last of them.
	unpackBytes = 2 << 20
	// recordBytes is what the client takes for each record of a batch, beside its key and value.
	recordBytes = 200
	// lostAfter ends the wait for a large reply that no poll brings, as after a rebalance.
	lostAfter = 2 * time.Second
)

// errLater leaves a batch to be fetched again.
var errLater = errors.New("enough is unpacked for now")

// A throttle lets in one large batch at a time. The client bounds only each, and holds one for every
// broker besides the one that is being stored.
type throttle struct {
	kgo.Decompressor
	memory     *memory.Accountant
	usualPause func(failures int) time.Duration
	putOff     atomic.Pointer[time.Time] // when a batch last was
	turn       chan struct{}             // full from the start of a large reply until it is stored
	working    atomic.Int32              // large replies that are arriving, and polls that are being stored

	mu           sync.Mutex
	unpacked     int // since the last poll that had records
	lastUnpacked time.Time
}

func newThrottle(source config.KafkaSource, accountant *memory.Accountant) (*throttle, error) {
	// The library hands out its bounded decompressor and its pauses only through a client. This one never connects.
	client, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(maxBatch(source)), kgo.DisableClientMetrics())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return &throttle{Decompressor: client.OptValue(kgo.WithDecompressor).(kgo.Decompressor),
		memory: accountant, usualPause: client.OptValue(kgo.RetryBackoffFn).(func(int) time.Duration), turn: make(chan struct{}, 1)}, nil
}

// pause spares a batch that was just put off the seconds that the client would wait after a failure.
func (t *throttle) pause(failures int) time.Duration {
	const justNow = 250 * time.Millisecond
	if at := t.putOff.Load(); at != nil && time.Since(*at) < justNow {
		return 0
	}
	return t.usualPause(failures)
}

func (t *throttle) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unpacked >= unpackBytes {
		t.putOff.Store(new(time.Now()))
		return nil, errLater
	}
	data, err := t.Decompressor.Decompress(packed, codec)
	t.unpacked, t.lastUnpacked = t.unpacked+len(data)+recordBytes*countRecords(data), time.Now()
	return data, err
}

// countRecords goes by the length that each starts with.
func countRecords(data []byte) (count int) {
	for ; ; count++ {
		length, n := binary.Varint(data)
		if n <= 0 || length <= 0 || length > int64(len(data)-n) {
			return count
		}
		data = data[n+int(length):]
	}
}

// during holds large batches back while store takes those of a poll.
func (t *throttle) during(fetches kgo.Fetches, store func(kgo.Fetches)) {
	t.mu.Lock() // at once, or the fetch that is under way would be put off
	t.working.Add(1)
	defer t.working.Add(-1)
	weight := 0
	fetches.EachRecord(func(r *kgo.Record) { weight += len(r.Key) + len(r.Value) + recordBytes })
	claim := t.memory.Claim(memory.Broker)
	claim.Set(int64(weight)) // it is here already, so other work must shrink
	defer claim.Release()
	// A poll of nothing but batches that were put off may overtake the one that they wait for.
	if weight > 0 || time.Since(t.lastUnpacked) > lostAfter {
		t.unpacked = 0
	}
	if weight < unpackBytes { // the next batches may be unpacked meanwhile
		t.mu.Unlock()
		store(fetches)
	} else {
		store(fetches)
		t.mu.Unlock()
	}
	if weight >= fetchBytes {
		select {
		case <-t.turn:
		default:
		}
	}
}

func (t *throttle) awaitTurn(closed <-chan struct{}) {
	for {
		select {
		case t.turn <- struct{}{}:
			return
		case <-closed:
			return
		case <-time.After(lostAfter):
			if t.working.Load() == 0 {
				return
			}
		}
	}
}

// A throttledConn holds back the length of a large reply, on which the client would make room for it.
type throttledConn struct {
	net.Conn
	*throttle
	left    int64       // of the reply
	isLarge atomic.Bool // it counts as working
	closed  chan struct{}
	closing sync.Once
}

func (t *throttle) wrap(conn net.Conn) net.Conn {
	return &throttledConn{Conn: conn, throttle: t, closed: make(chan struct{})}
}

func (c *throttledConn) Read(p []byte) (n int, err error) {
	const lengthBytes = 4
	if c.left > 0 {
		n, err = c.Conn.Read(p[:min(int64(len(p)), c.left)])
		if c.left -= int64(n); c.left == 0 || err != nil {
			c.endReply()
		}
		return n, err
	}
	if len(p) < lengthBytes {
		return 0, io.ErrShortBuffer
	}
	if n, err = io.ReadFull(c.Conn, p[:lengthBytes]); err != nil {
		return n, err
	}
	if c.left = int64(binary.BigEndian.Uint32(p)); c.left > largeBytes {
		c.awaitTurn(c.closed)
		c.working.Add(1)
		c.isLarge.Store(true)
	}
	return n, nil
}

func (c *throttledConn) endReply() {
	if c.isLarge.Swap(false) {
		c.working.Add(-1)
	}
}

func (c *throttledConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	c.endReply()
	return c.Conn.Close()
}
