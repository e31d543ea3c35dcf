package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/store"
)

// testdata/format2 was written by release 0.2.0, and must never change. Its folder has a plain and an encrypted object,
// hot and unsealed records, a subscriber in the middle of a sealed head, and a deletion that has not reached the tier.
// The answers beside it are the lines that were sent. Its recovery key opens nothing else.
func newFormat2Site(t *testing.T) *site {
	t.Parallel()
	s := newFrozenSite(t, "testdata/format2")
	s.env = append(s.env, "EDGELOG_CONFIG=edgelog.toml")
	return s
}

func TestFormat2FolderOpensWhole(t *testing.T) {
	s := newFormat2Site(t)
	records := s.frozenAnswer("records.raw")
	s.findsEachKindOfValue(records, `"order_id":"`, `"joined `, `"fault pc=`, `"token":"`, `"payload":"`)
	for _, step := range [][]string{{"check", "--cold-data"}, {"delete", "--finish"}, {"compact"}, {"flush", "--older-than", "0s"}} {
		s.run(step...)
		s.sameLines(s.all(), records)
	}
}

func TestFormat2SubscriberGoesOnWhereItWas(t *testing.T) {
	s := newFormat2Site(t)
	db, err := store.Open(s.data, store.Options{})
	s.must(err)
	var unread strings.Builder
	errCaughtUp := errors.New("caught up")
	err = db.Subscribe(t.Context(), store.Subscription{Name: "reader", Query: store.Query{Form: store.Raw}, ReportCaughtUp: true}, func(d *store.Delivery) error {
		for _, r := range d.Records {
			unread.WriteString(r.Raw + "\n")
		}
		if d.CaughtUp {
			return errCaughtUp
		}
		return nil
	})
	if !errors.Is(err, errCaughtUp) {
		t.Error(err)
	}
	s.must(db.Close())
	s.sameLines(unread.String(), s.frozenAnswer("unread.raw"))
}

func TestFormat2ObjectsRestoreWithTheRecoveryKey(t *testing.T) {
	s := newFormat2Site(t)
	s.must(os.RemoveAll(s.data))
	s.command("query", "--gateway", "plant-7", "--limit", "0").start().exits(3)
	s.run("restore", "--identity", filepath.Join(s.dir, "recovery.key"))
	s.sameLines(s.all(), s.frozenAnswer("uploaded.raw"))
}
