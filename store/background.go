package store

import (
	"context"
	"sync"
)

// A background has the store's own goroutines, and ends every call when the store is closed.
type background struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	upkeep sync.Once

	mutex   sync.Mutex // keeps start from racing with stop
	running sync.WaitGroup
}

func newBackground() *background {
	b := new(background)
	b.ctx, b.cancel = context.WithCancelCause(context.Background())
	return b
}

// start runs work until the store is closed. After that it does nothing.
func (b *background) start(work func(context.Context)) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ctx.Err() == nil {
		b.running.Go(func() { work(b.ctx) })
	}
}

// startUpkeep is start, the first time that it is called.
func (b *background) startUpkeep(upkeep func(context.Context)) {
	b.upkeep.Do(func() { b.start(upkeep) })
}

func (b *background) stop() {
	b.mutex.Lock()
	b.cancel(ErrClosed)
	b.mutex.Unlock()
	b.running.Wait()
}

// during returns a context that also ends, with ErrClosed, when the store is closed. Call done after its use.
func (b *background) during(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(parent)
	if b.ctx.Err() != nil {
		cancel(ErrClosed)
	}
	stop := context.AfterFunc(b.ctx, func() { cancel(ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// duringWork is during for a call that changes files and never waits for its caller. Close waits for it,
// so that nothing is written once the folder's lock is released. It fails if parent or the store has already ended.
func (b *background) duringWork(parent context.Context) (ctx context.Context, done func(), err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	ctx, end := b.during(parent)
	if err := context.Cause(ctx); err != nil {
		end()
		return nil, nil, err
	}
	b.running.Add(1)
	return ctx, func() {
		end()
		b.running.Done()
	}, nil
}
