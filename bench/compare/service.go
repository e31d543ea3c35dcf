package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/text/units"
)

const (
	pollers     = 2 // connections that ask for a device's last hour
	pollSpan    = 5 * time.Second
	arrivalRate = 120_000 // records a second, while they ask
	idleSpan    = 10 * time.Second
	commandRuns = 21
)

// A serviceTrial measures what only matters in a running gateway. Its steps share one folder.
type serviceTrial struct {
	*drive.Edgelog
	workload workload.Workload
	ahead    bool
	dir      string
	stored   int
	rows     [][]string
}

func (r *runner) service(ctx context.Context, w workload.Workload) (_ table, err error) {
	if w.Foreign {
		return table{}, errors.New("-service needs a generated JSON shape")
	}
	s := &serviceTrial{Edgelog: r.newEdgelog(), workload: w, ahead: !r.stream, rows: [][]string{{"Figure", "edgelog"}}}
	if s.dir, err = os.MkdirTemp(r.scratch, "data"); err != nil {
		return table{}, err
	}
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"queries before and after compact", s.freshQueries},
		{"idling", s.idle},
		{"the command line", s.commandLine},
		{"polling", s.polling},
		{"restart", s.restart},
	} {
		log.Printf("%s: %s", w.Name, step.name)
		if err := drive.With(ctx, s, s.dir, func() error { return step.run(ctx) }); err != nil {
			return table{}, fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return table{title: fmt.Sprintf("%s as a service, with %s", w.Name, units.Count(w.Records, "record")), rows: s.rows}, nil
}

func (s *serviceTrial) report(label, value string) { s.rows = append(s.rows, []string{label, value}) }

func (s *serviceTrial) freshQueries(ctx context.Context) error {
	if _, err := drive.Each(ctx, drive.Encoded(s, s.workload, s.ahead), s.workload.Connections, s.Send); err != nil {
		return err
	}
	s.stored = s.workload.Records
	queries := workload.Standard(s.workload.Queries())
	fresh, err := drive.Time(ctx, s, s.workload, queries)
	if err != nil {
		return err
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	settled, err := drive.Time(ctx, s, s.workload, queries)
	if err != nil {
		return err
	}
	for i, query := range fresh {
		s.report(query.Name+", ms", fmt.Sprintf("%s fresh, %s settled", drive.Spell(query.MedianMS), drive.Spell(settled[i].MedianMS)))
	}
	return drive.Disagreement(fresh, settled)
}

func (s *serviceTrial) idle(ctx context.Context) error {
	if err := sleep(ctx, time.Second); err != nil { // starting is not idling
		return err
	}
	before := s.Usage()
	if before.Resident == 0 {
		return errors.New("it needs Linux's /proc")
	}
	err := sleep(ctx, idleSpan)
	after := s.Usage()
	s.report("Idle after a start: memory, MiB", drive.Spell(drive.MiB(after.Resident)))
	s.report(fmt.Sprintf("Idle for %v: bytes written", idleSpan), fmt.Sprint(after.Written-before.Written))
	s.report(fmt.Sprintf("Idle for %v: CPU, in ticks of 10 ms", idleSpan), fmt.Sprint((after.CPU-before.CPU).Milliseconds()/10))
	return err
}

func (s *serviceTrial) commandLine(ctx context.Context) error {
	timeCommand := func(label string) error {
		times, err := drive.Each(ctx, runs(func(run int) bool { return run < commandRuns }), 1, func(ctx context.Context, run int) error {
			process, err := drive.Spawn(s.Command(ctx, s.dir, "query", "--device", s.workload.LastHour(run).Device))
			if err != nil {
				return err
			}
			return process.Wait()
		})
		s.report("edgelog query --device, "+label+", ms", drive.Spell(times.Quantile(0.5)))
		return err
	}
	if err := errors.Join(timeCommand("with serve"), s.Stop()); err != nil {
		return err
	}
	return timeCommand("without serve")
}

// runs counts from 0 while more says so.
func runs(more func(run int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for run := 0; more(run) && yield(run); run++ {
		}
	}
}

func (s *serviceTrial) polling(ctx context.Context) error {
	if err := s.poll(ctx, "Last hour, quiet"); err != nil {
		return err
	}
	records := int(arrivalRate * pollSpan.Seconds())
	batches := drive.Encoded(s, s.sequel(records), true)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.poll(ctx, "Last hour, under load") })
	start := time.Now()
	_, err := drive.Each(ctx, paced(batches, arrivalRate), s.workload.Connections, s.Send)
	took := time.Since(start)
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	s.stored += records
	s.report("That load, records a second", drive.Spell(float64(records)/took.Seconds()))
	return nil
}

func (s *serviceTrial) poll(ctx context.Context, label string) error {
	start := time.Now()
	times, err := drive.Each(ctx, runs(func(int) bool { return time.Since(start) < pollSpan }), pollers, func(ctx context.Context, run int) error {
		_, err := s.Ask(ctx, s.workload.LastHour(run))
		return err
	})
	s.report(label+": queries a second", drive.Spell(float64(len(times))/time.Since(start).Seconds()))
	s.report(label+": p99, ms", drive.Spell(times.Quantile(0.99)))
	return err
}

// sequel gives more records of the same devices, all newer than those stored.
func (s *serviceTrial) sequel(records int) workload.Workload {
	w := s.workload
	w.Records, w.Span = records, time.Duration(records)*time.Millisecond
	w.End = w.End.Add(time.Duration(s.stored-s.workload.Records)*time.Millisecond + w.Span)
	return w
}

func paced(batches iter.Seq[workload.Batch], rate float64) iter.Seq[workload.Batch] {
	return func(yield func(workload.Batch) bool) {
		start, sent := time.Now(), 0.0
		for batch := range batches {
			time.Sleep(time.Until(start.Add(time.Duration(sent / rate * float64(time.Second)))))
			if sent += float64(batch.Records); !yield(batch) {
				return
			}
		}
	}
}

// restart learns how many records a head holds by watching one be sealed, and kills the server when the next is nearly as full.
func (s *serviceTrial) restart(ctx context.Context) error {
	var full, unsealed, seals int64
	for batch := range s.sequel(5_000_000).Batches() {
		if err := s.Send(ctx, batch); err != nil {
			return err
		}
		s.stored += batch.Records
		status, err := s.Status(ctx)
		if err != nil {
			return err
		}
		if status.HeadRecords < unsealed {
			full, seals = max(full, unsealed), seals+1
		}
		if unsealed = status.HeadRecords; seals > 2 && unsealed >= full*9/10 { // the first heads may be sealed early
			return s.killAndStart(ctx, unsealed)
		}
	}
	return errors.New("the head never filled")
}

func (s *serviceTrial) killAndStart(ctx context.Context, unsealed int64) error {
	s.Kill()
	start := time.Now()
	if err := s.Start(ctx, s.dir); err != nil {
		return err
	}
	if _, err := s.Ask(ctx, s.workload.LastHour(0)); err != nil {
		return err
	}
	s.report("From kill -9 to the first answer, ms", drive.Spell(time.Since(start).Seconds()*1000))
	s.report("Records unsealed at the kill", drive.Spell(float64(unsealed)))
	return drive.Holds(ctx, s, s.stored)
}
