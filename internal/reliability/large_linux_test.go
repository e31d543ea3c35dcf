package reliability

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

// largeStart is past the end of 32-bit seconds, signed or not.
var largeStart = time.Date(2110, time.March, 1, 0, 0, 0, 0, time.UTC)

const noiseBytes = 6000

// appendNoisy makes a record that does not compress.
func appendNoisy(dst []byte, n int) []byte {
	var seed [32]byte
	var noise [noiseBytes]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(n))
	_, _ = rand.NewChaCha8(seed).Read(noise[:])
	dst = fmt.Appendf(dst, `{"n":%d,"ts":%d,"device":"camera-%d","frame":"`, n, largeStart.Unix()+int64(n), n%7)
	return append(base64.StdEncoding.AppendEncode(dst, noise[:]), `"}`...)
}

// mapped counts the bytes of dir's files that the process has mapped.
func mapped(t *testing.T, dir string) (bytes uint64) {
	maps, err := os.ReadFile("/proc/self/maps")
	testkit.Check(t, err)
	for region := range strings.Lines(string(maps)) {
		var from, to uint64
		if _, err := fmt.Sscanf(region, "%x-%x", &from, &to); err == nil && strings.Contains(region, dir) {
			bytes += to - from
		}
	}
	return bytes
}

// The answer is compared with what was sent, so it is the same on every architecture. This matters
// with GOARCH=386 or arm, and the long mode's size is more than those could map.
func TestLargeStoreAfter2038(t *testing.T) {
	t.Parallel()
	const maxMapped = 256 << 20
	dir, want := t.TempDir(), int64(rounds("EDGELOG_MEGABYTES", 20, 3100))*1e6
	options := store.Options{ShortLived: true, Now: func() time.Time { return largeStart.AddDate(0, 1, 0) }}
	db, err := store.Open(dir, options)
	testkit.Check(t, err)
	defer func() { _ = db.Close() }()
	records, most := 0, uint64(0)
	for text := []byte(nil); int64(records)*noiseBytes < want; text = text[:0] {
		for range 500 {
			text, records = append(appendNoisy(text, records), '\n'), records+1
		}
		testkit.Eventually(t, "the store to take a batch", func() bool {
			_, err = db.Append(t.Context(), bytes.NewReader(text), store.AppendOptions{})
			return !errors.Is(err, store.ErrBusy)
		})
		testkit.Check(t, err)
		most = max(most, mapped(t, dir))
	}
	testkit.Check(t, errors.Join(storetest.Seal(t, db), db.Close()))
	db, err = store.Open(dir, options)
	testkit.Check(t, err)

	var expected []byte
	next := 0
	result, err := db.Query(t.Context(), store.Query{Forward: true, Form: scan.Raw}, func(r *store.Record) error {
		if expected = appendNoisy(expected[:0], next); r.Raw != string(expected) {
			return fmt.Errorf("record %d is %.80s", next, r.Raw)
		}
		if next++; next%1000 == 0 {
			most = max(most, mapped(t, dir))
		}
		return nil
	})
	testkit.Check(t, err)
	var picked []store.Record
	last := largeStart.Add(time.Duration(records-1) * time.Second)
	_, err = db.Query(t.Context(), store.Query{Since: last}, func(r *store.Record) error {
		picked = append(picked, *r)
		return nil
	})
	status, statusErr := db.Status(t.Context(), store.StatusOptions{})
	testkit.Check(t, errors.Join(err, statusErr))
	t.Logf("%d-bit: %d records, %d bytes in %d segments, at most %d bytes mapped", strconv.IntSize, next, status.HotBytes, status.HotSegments, most)
	if next != records || len(result.Incomplete) > 0 || len(picked) != 1 || status.HotBytes < want || most == 0 || most > maxMapped {
		t.Errorf("%d records were sent, %d are from %v on, and the answer lacks %q", records, len(picked), last, result.Incomplete)
	}
}
