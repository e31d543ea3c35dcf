package schedule

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"edgelog/internal/config"
	"edgelog/store"
)

func TestAScheduleRunsAndReportsFailure(t *testing.T) {
	lake, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
	if err = errors.Join(err, os.WriteFile(file, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	s, every := New(db, slog.New(slog.DiscardHandler)), config.Period{Span: time.Millisecond}
	s.Set([]config.Export{{To: "file://" + lake, Format: "json", Every: every}, {To: "file://" + file + "/lake", Every: every}})
	for _, j := range s.jobs {
		j.due = time.Now()
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	defer func() {
		stop()
		running.Wait()
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	}()

	exported := func() (lines int) {
		files, _ := filepath.Glob(lake + "/*/*/part-*.jsonl")
		for _, name := range files {
			data, _ := os.ReadFile(name)
			lines += strings.Count(string(data), "\n")
		}
		return lines
	}
	for _, want := range []int{5, 10} {
		if _, err := db.Append(ctx, strings.NewReader(strings.Repeat("a line\n", 5)), store.AppendOptions{}); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); exported() != want || len(s.Problems()) != 1; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d of %d records; problems: %q", exported(), want, s.Problems())
			}
		}
	}
}
