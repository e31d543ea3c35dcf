package testkit

import (
	"os"
	"testing"
)

// IsLong reports whether EDGELOG_LONG=1 asks for each test at its full size, which may take many minutes.
func IsLong() bool { return os.Getenv("EDGELOG_LONG") == "1" }

// Long skips a test that has no size small enough for CI.
func Long(t testing.TB) {
	t.Helper()
	if !IsLong() {
		t.Skip("this test takes minutes: set EDGELOG_LONG=1")
	}
}

// Slow leaves a test that takes seconds to CI, so that "go test ./..." is quick.
func Slow(t testing.TB) {
	t.Helper()
	if !IsLong() && os.Getenv("EDGELOG_TEST_SLOW") != "1" {
		t.Skip("this test takes seconds: set EDGELOG_TEST_SLOW=1, as .ci/run does")
	}
}
