package store_test

import (
	"errors"
	"testing"

	"edgelog/store"
)

func open(t *testing.T, options store.Options) *store.Store {
	t.Helper()
	db, err := store.Open(t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() }) // the test may have closed it
	return db
}

func TestSubscriptionsAreBoundedAndEndWithTheStore(t *testing.T) {
	db := open(t, store.Options{})
	var subscribe func(depth int) error
	subscribe = func(depth int) error {
		return db.Subscribe(t.Context(), store.Subscription{}, func(*store.Delivery) error {
			err := subscribe(depth + 1)
			if errors.Is(err, store.ErrBusy) && depth == 16 {
				return db.Close()
			}
			return err
		})
	}
	if err := subscribe(1); !errors.Is(err, store.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
