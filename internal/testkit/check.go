package testkit

import "testing"

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns the value of a call that is not expected to fail. It panics if the call did, since Go
// allows no other argument beside a call with two results.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
