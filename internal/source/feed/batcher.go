package feed

import (
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	// Linger is how long a record waits for company. A batch of one costs many times its size in log and memory.
	Linger = 100 * time.Millisecond
	// maxBatchItems bounds a batch of tiny messages, which take more room as structs than as bytes.
	maxBatchItems = 2048
)

// A Stage turns the marks of a batch into the positions to store with it, and what to call after its sync.
type Stage[Mark any] func([]Mark) (positions []store.Position, ack func())

// A Batcher gathers messages from any number of goroutines, one batch while the one before is written.
// A Mark is what the source needs in order to acknowledge a message.
type Batcher[Mark any] struct {
	feed    *Feed
	stage   Stage[Mark]
	spares  sync.Pool // so that an idle source holds no buffers
	writing sync.Mutex
	due     *time.Timer // runs only while a batch is open
	stop    chan struct{}
	writer  sync.WaitGroup

	mu   sync.Mutex
	room sync.Cond
	open *gathering[Mark]
}

type gathering[Mark any] struct {
	messages []parse.Message
	marks    []Mark
	bodies   []byte
	size     int
	hurried  bool
}

// NewBatcher starts a batcher. A source with nothing to acknowledge passes no stage.
func NewBatcher[Mark any](f *Feed, stage Stage[Mark]) *Batcher[Mark] {
	b := &Batcher[Mark]{feed: f, stage: stage, due: time.NewTimer(time.Hour), stop: make(chan struct{})}
	b.due.Stop()
	b.room.L = &b.mu
	b.spares.New = func() any { return new(gathering[Mark]) }
	b.writer.Go(func() {
		for {
			select {
			case <-b.due.C:
				_ = b.write() // it has counted what it could not store
			case <-b.stop:
				return
			}
		}
	})
	return b
}

// Add copies a message's body into the batch, and waits while there is no room. A message with no
// body only carries its mark.
func (b *Batcher[Mark]) Add(m parse.Message, mark Mark) {
	size := len(m.Body) + len(m.Device)
	for _, label := range m.Labels {
		size += len(label.Name) + len(label.Value)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.open != nil && (b.open.size+size > store.MaxBatchBytes || len(b.open.marks) == maxBatchItems) {
		b.due.Reset(0)
		b.room.Wait()
	}
	if b.open == nil {
		b.open = b.spares.Get().(*gathering[Mark])
		b.due.Reset(Linger)
	}
	g := b.open
	g.marks, g.size = append(g.marks, mark), g.size+size
	if len(m.Body) > 0 {
		start := len(g.bodies)
		g.bodies = append(g.bodies, m.Body...)
		m.Body = g.bodies[start:len(g.bodies):len(g.bodies)]
		g.messages = append(g.messages, m)
	}
}

// Hurry has all that was added written and synced at once, and does not wait for that.
func (b *Batcher[Mark]) Hurry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = b.spares.Get().(*gathering[Mark])
	}
	b.open.hurried = true
	b.due.Reset(0)
}

func (b *Batcher[Mark]) write() error {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.mu.Lock()
	g := b.open
	b.open = nil
	b.due.Stop()
	b.room.Broadcast()
	b.mu.Unlock()
	if g == nil {
		return nil
	}
	defer b.recycle(g)

	reading := b.feed.Reading()
	batch := store.Batch{Options: reading.Options, Stream: reading.Stream, Messages: g.messages}
	var ack func()
	if b.stage != nil {
		batch.Positions, ack = b.stage(g.marks)
	}
	if err := b.feed.Write(batch, ack); err != nil {
		b.feed.Count(func(s *api.Source) { s.Lost += int64(len(g.messages)) })
		b.feed.Warn("stopped before the store took %s: nothing of that is acknowledged", units.Count(len(g.messages), "record"))
		return err
	}
	if g.hurried {
		b.feed.Hurry()
	}
	return nil
}

func (b *Batcher[Mark]) recycle(g *gathering[Mark]) {
	if g.size <= store.MaxBatchBytes {
		clear(g.messages)
		*g = gathering[Mark]{messages: g.messages[:0], marks: g.marks[:0], bodies: g.bodies[:0]}
		b.spares.Put(g)
	}
}

// Flush writes, syncs and acknowledges all that was added.
func (b *Batcher[Mark]) Flush() error {
	if err := b.write(); err != nil {
		return err
	}
	return b.feed.Sync()
}

// Close flushes. Nothing may be added afterwards.
func (b *Batcher[Mark]) Close() {
	_ = b.Flush() // the feed has reported it
	close(b.stop)
	b.writer.Wait()
}
