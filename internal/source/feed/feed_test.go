package feed_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/store"
)

// A diary is a store that notes what happens, and when by the test's own clock.
type diary struct {
	start       time.Time
	mu          sync.Mutex
	events      []string
	failedSyncs int
}

func (d *diary) note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.events = append(d.events, fmt.Sprint(time.Since(d.start).Truncate(feed.Linger), " ", fmt.Sprintf(format, args...)))
}

func (d *diary) Positions(string) map[string][]byte { return nil }

func (d *diary) Write(_ context.Context, batch store.Batch) (feed.Receipt, error) {
	d.note("write %d", len(batch.Messages))
	fails := d.failedSyncs > 0
	d.failedSyncs--
	return feed.Receipt{Urgent: len(batch.Messages) > 0 && string(batch.Messages[0].Body) == "error", Sync: func() error {
		if d.note("sync"); fails {
			return errors.New("failed")
		}
		return nil
	}}, nil
}

func TestWhenAFeedSyncs(t *testing.T) {
	for _, c := range []struct {
		name, steps string
		failedSyncs int
		want        string
	}{
		{"idle", "", 0, ""},
		{"once for a few seconds' records", "info info wait info", 0, "100ms write 2, 1.1s write 1, 4.6s sync, 4.6s ack 3"},
		{"at once for an error", "info wait error", 0, "100ms write 1, 1.1s write 1, 1.1s sync, 1.1s ack 2"},
		{"at once in a hurry", "info hurry", 0, "0s write 1, 0s sync, 0s ack 1"},
		{"never twice on one receipt", "error", 1, "100ms write 1, 100ms sync, 100ms write 0, 100ms sync, 100ms ack 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := &diary{start: time.Now(), failedSyncs: c.failedSyncs}
				f, staged := feed.New(d, feed.NewMeter("test", "test", slog.New(slog.DiscardHandler)), feed.Reading{}), 0
				b := feed.NewBatcher(f, func(marks []struct{}) ([]store.Position, func()) {
					staged += len(marks)
					upTo := staged
					return nil, func() { d.note("ack %d", upTo) }
				})
				for step := range strings.FieldsSeq(c.steps) {
					switch step {
					case "wait":
						time.Sleep(time.Second)
					case "hurry":
						b.Hurry()
					default:
						b.Add(parse.Message{Body: []byte(step)}, struct{}{})
					}
				}
				time.Sleep(time.Hour)
				b.Close()
				if err, got := f.Close(), strings.Join(d.events, ", "); err != nil || got != c.want {
					t.Errorf("got  %s, %v\nwant %s", got, err, c.want)
				}
			})
		})
	}
}

func TestBinaryPayloadsBecomeBase64(t *testing.T) {
	for payload, want := range map[string]string{
		"23.5": "23.5", "温度\tok\r\n": "温度\tok\r\n", "\x1b[31mred": "\x1b[31mred", "a C string\x00": "a C string",
		"{\"unit\":\"\xb0C\"}": "{\"unit\":\"\xb0C\"}", "\n": "Cg==", "A\x00": "QQA=", "\xa1\x61a\x01\x02": "oWFhAQI=",
	} {
		var m parse.Message
		_ = feed.SetPayload(&m, []byte(payload), "", "")
		if string(m.Body) != want || (len(m.Labels) == 1) != strings.HasSuffix(want, "=") {
			t.Errorf("%q gives %q with %v; want %q", payload, m.Body, m.Labels, want)
		}
	}
}
