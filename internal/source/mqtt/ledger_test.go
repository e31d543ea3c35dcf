package mqtt

import "testing"

// Whatever page is stored, a message sent for the first time is kept, and its page replaces the old one.
func FuzzStoredPage(f *testing.F) {
	f.Add("7", []byte("12345678abc"), uint64(0x3837363534333231))
	f.Add("x", []byte{}, uint64(0))
	f.Fuzz(func(t *testing.T, name string, page []byte, print uint64) {
		l, fresh := newLedger("p/", map[string][]byte{"p/" + name: page}, newWindow(mqtt5, 0), true), mark{id: 1, print: print}
		isStored, _ := l.received(fresh)
		if positions, _ := l.stage([]mark{fresh}); isStored || len(positions) != 2 || positions[0].Value != nil || len(positions[1].Value) != 8 {
			t.Fatalf("taken for stored: %t; positions %v", isStored, positions)
		}
	})
}
