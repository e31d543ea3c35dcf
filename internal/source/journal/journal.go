// Package journal follows the systemd journal. It runs journalctl, since the journal's own library needs cgo,
// and stores the cursor of the last entry together with each batch of records.
package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/store"
)

const aboutEntries = "entries"

var errNoEntries = errors.New("the journal has no entries: check that systemd-journald is running, or the source's directory")

// Run takes entries until ctx ends, and starts journalctl again whenever it stops.
func Run(ctx context.Context, f *feed.Feed, source config.JournalSource) {
	f.Retry(ctx, func(ctx context.Context) error {
		r := &reader{feed: f, source: source, positionName: fmt.Sprintf("journal/%q", source.Title())}
		after, err := r.findStart(ctx)
		if err != nil {
			return err
		}
		return r.follow(ctx, after)
	})
}

// A reader is one run of a source.
type reader struct {
	feed         *feed.Feed
	source       config.JournalSource
	positionName string
	progress     progress // once it follows, only the batcher uses it
}

// findStart returns the cursor of the newest entry that is not to be read, or "" to read them all.
//
// The stored cursor is not enough. A power cut takes the entries that journald had not synced, and a reboot takes a whole
// journal that is in memory. For a cursor that it cannot find, journalctl goes by the time of day, which without a
// clock battery would skip the new entries. So this walks back from the newest entry to one that is known to be stored.
func (r *reader) findStart(ctx context.Context) (cursor string, err error) {
	stored := r.feed.Positions(r.positionName)[r.positionName]
	if r.progress, err = decodeProgress(stored); err != nil {
		return "", err
	}
	skipsBacklog := stored == nil && r.source.Start == "latest"
	if len(r.progress) == 0 && !skipsBacklog {
		return "", nil
	}
	var found place
	err = r.journalctl(ctx, []string{"--reverse", "--output-fields=_BOOT_ID"}, nil, func(entry []byte) bool {
		if at := placeOf(entry); skipsBacklog || r.progress.covers(at) {
			found = at
		}
		return found.Cursor == ""
	})
	switch {
	case err != nil:
		return "", err
	case skipsBacklog:
		r.progress = r.progress.advance(found)
		err = r.feed.Write(store.Batch{Positions: r.positions()}, nil)
		r.feed.Hurry()
	case found.Cursor != r.progress[len(r.progress)-1].Cursor:
		r.feed.Warn("the journal no longer has the last entry that was stored, so it may have dropped later ones before they were read")
	}
	return found.Cursor, err
}

func (r *reader) positions() []store.Position {
	return []store.Position{{Name: r.positionName, Value: r.progress.encode()}}
}

func (r *reader) follow(ctx context.Context, after string) error {
	batcher := feed.NewBatcher(r.feed, func(places []place) ([]store.Position, func()) {
		for _, at := range places {
			r.progress = r.progress.advance(at)
		}
		return r.positions(), nil
	})
	defer batcher.Close()
	defer r.feed.Count(func(s *api.Source) { s.Open = 0 })

	args := []string{"--follow", "--no-tail", "--all"} // without --all, a field over 4 KiB is null
	if after != "" {
		args = append(args, "--cursor="+after) // --after-cursor skips the first entry that matches, even if it is a later one
	}
	for _, unit := range r.source.Units {
		args = append(args, "--unit="+unit)
	}
	started := func() {
		r.feed.Count(func(s *api.Source) { s.Open = 1 })
		r.feed.Running(r.source.Directory)
	}
	isEmpty := true
	if err := r.journalctl(ctx, []string{"--lines=1"}, nil, func([]byte) bool { isEmpty = false; return false }); err != nil {
		return err
	}
	if isEmpty { // which journalctl would follow without a word
		r.feed.Problem(aboutEntries, errNoEntries)
	}
	defer r.feed.Problem(aboutEntries, nil)
	err := r.journalctl(ctx, slices.Concat(args, []string{"--"}, r.source.Matches), started, func(entry []byte) bool {
		if isEmpty {
			isEmpty = false
			r.feed.Problem(aboutEntries, nil)
		}
		if at := placeOf(entry); after == "" || at.Cursor != after {
			batcher.Add(parse.Message{Body: entry, Device: r.feed.Sender("journal")}, at)
		}
		return true
	})
	if err == nil {
		err = errors.New("journalctl has stopped")
	}
	return err
}
