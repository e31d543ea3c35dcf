package alert

import (
	"context"
	"errors"
	"slices"
	"time"

	"edgelog/internal/backoff"
	"edgelog/internal/bug"
	"edgelog/store"
)

// minJump is the least by which the time of day must stray from the running time to have been set.
const minJump = 2 * time.Second

// closeTimeout bounds the last save, which may wait for room on a full disk.
const closeTimeout = 3 * time.Second

var retryPolicy = backoff.Policy{First: time.Second, Max: time.Minute}

var errNoRules = errors.New("there are no rules")

// run follows the records while there are rules. With none it has no subscription, and costs nothing.
func (e *Engine) run(ctx context.Context) {
	for retry := backoff.New(retryPolicy); ctx.Err() == nil; {
		began := time.Now()
		err := bug.Contain(func() error { return e.follow(ctx) })
		if time.Since(began) > retryPolicy.Max {
			retry.Reset()
		}
		if errors.Is(err, errNoRules) {
			err = e.rest(ctx)
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		e.options.Log.Warn("the alert rules have stopped, and will try again", "error", err)
		e.mutex.Lock()
		e.failure = err
		e.endStep(false)
		e.mutex.Unlock()
		// The next subscription starts from the saved position, so that must be the one that the state is at.
		for retry.Wait(ctx) && e.saveAll(ctx) != nil {
			continue
		}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	e.mutex.Lock()
	e.readClock(nil)
	e.isRunning = false
	isDue := e.nextSave() != never
	e.mutex.Unlock()
	if isDue {
		if err := e.saveAll(ctx); err != nil {
			e.options.Log.Warn("the alert rules will read their last records again at the next start", "error", err)
		}
	}
}

// rest stores the ends of the last rules' alerts, forgets the subscription, and waits for new settings.
func (e *Engine) rest(ctx context.Context) error {
	end := store.Unsubscribe(subscriptionName)
	if _, isSubscribed := e.db.Positions(end.Name)[end.Name]; isSubscribed {
		e.mutex.Lock()
		e.position = end
		e.mutex.Unlock()
		if err := e.saveAll(ctx); err != nil {
			return err
		}
	}
	e.mutex.Lock()
	e.position, e.failure = store.Position{}, nil
	e.endStep(true)
	e.mutex.Unlock()
	select {
	case <-e.wake:
	case <-ctx.Done():
	}
	return nil
}

// A follower is one run of the subscription. All its methods run in the same goroutine, but for the asking of a question.
type follower struct {
	*Engine
	ctx    context.Context
	window *window
	timer  *time.Timer
}

func (e *Engine) follow(ctx context.Context) error {
	f := &follower{Engine: e, ctx: ctx, timer: time.AfterFunc(never, e.wake.Notify)}
	defer f.timer.Stop()
	if err := f.takeSettings(); err != nil {
		return err
	}
	sub := store.Subscription{Name: subscriptionName, Query: store.Query{WithHidden: true, ColdLimit: store.SkipCold}, ManualCommit: true, Wake: e.wake,
		Visit: func(b *store.Block, stream string, rows []uint32, turns []int32) error {
			if err := f.window.setTime(e.options.Clock.Wall()); err != nil {
				return err
			}
			return f.window.visit(b, stream, rows, turns)
		}}
	return e.db.Subscribe(ctx, sub, f.step)
}

// takeSettings applies new ones, between two windows.
func (f *follower) takeSettings() (err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	st := f.state
	if f.areNew {
		f.readClock(nil)
		st.setRules(f.definitions)
		st.gateway, st.findNewerFalse, f.areNew, f.window = f.settings.Gateway, f.findNewerFalse, false, nil
		f.claim.Set(st.measure())
		f.saves.isUrgent = f.saves.isUrgent || f.saves.isStale // or after a crash, a new rule would see records from before it
	}
	if len(st.rules) == 0 {
		st.devices = map[key]device{}
		return errNoRules
	}
	if f.window == nil {
		f.window, err = newWindow(st.rules, f.options.Clock.Wall())
	}
	return err
}

// step follows each window of records, and each wake.
func (f *follower) step(d *store.Delivery) error {
	for _, gap := range d.Incomplete {
		f.options.Log.Warn("the alert rules may have missed some records", "why", gap.String())
	}
	if err := f.teachNewRules(); err != nil {
		return err
	}
	if isSaveDue := f.decide(d); isSaveDue {
		if err := f.save(f.ctx); err != nil && f.ctx.Err() == nil {
			f.options.Log.Warn("cannot store the alerts, and will try again", "error", err)
		}
	}
	if err := f.takeSettings(); err != nil {
		return err
	}
	if err := f.teachNewRules(); err != nil {
		return err
	}

	f.mutex.Lock()
	defer f.mutex.Unlock()
	due := min(f.state.nextDeadline(), f.state.nextMuteEnd(), f.nextSave(), f.nextPoll())
	f.timer.Reset(due - f.state.running - (f.options.Clock.Elapsed() - f.elapsed))
	f.endStep(d.CaughtUp && f.polled == nil && len(f.state.outbox) == 0 && due > f.state.running)
	return nil
}

// decide shows the state the window's records and the present time.
func (f *follower) decide(d *store.Delivery) (isSaveDue bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.readClock(f.window)
	f.position, f.failure = d.Position, nil
	if d.CaughtUp { // before that, the record that stops a deadline may be waiting
		f.state.tick()
		f.startPoll()
	}
	f.claim.Set(f.state.measure())
	f.state.noteRoom()
	return f.nextSave() <= f.state.running
}

// readClock moves the state on to the present, and shows it the records of a window unless that is nil. The mutex must be held.
func (e *Engine) readClock(w *window) {
	st, wall, elapsed := e.state, e.options.Clock.Wall().UnixNano(), e.options.Clock.Elapsed()
	if !e.isRunning {
		st.wall = wall
		return
	}
	passed := elapsed - e.elapsed
	e.elapsed, st.running, st.wall = elapsed, st.running+passed, st.wall+int64(passed)
	jump := time.Duration(wall - st.wall)
	takeJump := func() {
		if jump.Abs() >= minJump {
			st.jump(jump)
			e.saves.isStale = e.saves.isStale || len(st.devices) > 0
		}
		st.wall, jump = wall, 0
	}
	if w != nil {
		count := w.drain(func(s *sighting) {
			// The records that arrived before a jump belong to the old time of day.
			received := s.received * int64(time.Second)
			if jump != 0 && (jump.Abs() < minJump || time.Duration(wall-received).Abs() <= time.Duration(st.wall-received).Abs()) {
				takeJump()
			}
			st.observe(s)
		})
		e.saves.records += count
		e.saves.isStale = e.saves.isStale || count > 0
	}
	takeJump()
}

// teachNewRules reads the stored records for each rule that has yet to learn from them.
func (f *follower) teachNewRules() error {
	for {
		f.mutex.Lock()
		at := slices.IndexFunc(f.state.rules, (*rule).needsBaseline)
		f.mutex.Unlock()
		if at < 0 {
			return nil
		}
		r := f.state.rules[at] // only this goroutine replaces the rules
		base, err := loadBaseline(f.ctx, f.db, &r.definition, f.options.Clock.Wall(), time.Time{}, f.options.MaxBytes)
		if err != nil {
			return err
		}
		f.mutex.Lock()
		f.readClock(nil)
		f.state.learn(r, base)
		f.saves.isUrgent = true // learning again after a crash would put later patterns in the baseline, unreported
		f.mutex.Unlock()
	}
}

// findNewerFalse implements state.findNewerFalse with a query of the store. Times of arrival are only whole seconds, so a record
// of the same second as s counts as having arrived earlier only if it is no newer than newest, the device's newest before s.
func (f *follower) findNewerFalse(r *rule, s *sighting, newest int64) (at int64) {
	q, err := r.records("NOT ("+r.spec.When+"\n)", f.options.Clock.Wall())
	if err != nil {
		return 0
	}
	q = q.Within(timeOf(s.place.Time+1), time.Unix(s.received+1, 0))
	q.Form, q.Limit, q.WhereDetail = store.Meta, 1, true
	if len(s.device) > 0 {
		q.AmongDevices = []string{string(s.device)}
	}
	cameBefore := func(b *store.Block, rows []uint32) ([]uint32, error) {
		devices, times, received := b.Part(store.RoleDevice), b.Vector(store.RoleTime), b.Vector(store.RoleReceived)
		return slices.DeleteFunc(rows, func(row uint32) bool {
			isFromFuture := times[row] >= (received[row]+1)*int64(time.Second)
			isLater := received[row] > s.received || received[row] == s.received && times[row] > newest
			return isFromFuture || isLater || string(devices.Text(row)) != string(s.device)
		}), nil
	}
	_, _ = f.db.Query(f.ctx, q.And(func() store.RowFilter { return cameBefore }), func(found *store.Record) error {
		at = found.Place.Time
		return nil
	})
	return at // after an error it is 0, and the record counts: better an alert too many than one too few
}

// nextPoll is in running time. The mutex must be held.
func (e *Engine) nextPoll() time.Duration {
	if r := e.firstToPoll(); r != nil {
		return r.nextPoll
	}
	return never
}

func (e *Engine) firstToPoll() (first *rule) {
	for _, r := range e.state.rules {
		if r.kind.isPolled() && e.polled == nil && (first == nil || r.nextPoll < first.nextPoll) {
			first = r
		}
	}
	return first
}

// startPoll asks one question at a time, beside the rules that see records. The mutex must be held.
func (f *follower) startPoll() {
	r := f.firstToPoll()
	if r == nil || r.nextPoll > f.state.running {
		return
	}
	f.polled, r.nextPoll = r, f.state.running+r.every
	d := r.definition
	f.running.Go(func() {
		var found answer
		err := bug.Contain(func() error {
			found = f.ask(f.ctx, &d)
			return nil
		})
		if err != nil {
			found.problem = err.Error()
		}
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if f.ctx.Err() == nil && slices.Contains(f.state.rules, r) {
			f.readClock(nil)
			f.state.takeAnswer(r, found)
		}
		f.polled = nil
		f.wake.Notify()
	})
}

func (e *Engine) ask(ctx context.Context, d *definition) answer {
	if d.kind == Problems {
		return answerOfProblems(e.options.Problems())
	}
	return askSQL(ctx, e.db, d, e.options.Clock.Wall(), time.Time{})
}
