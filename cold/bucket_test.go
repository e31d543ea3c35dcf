package cold_test

import (
	"bytes"
	"crypto/md5"
	"errors"
	"io"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"edgelog/cold"
	"edgelog/internal/testkit"
)

func eachBucket(t *testing.T, test func(*rig, cold.Bucket)) {
	eachKind(t, func(r *rig) {
		testkit.Must(r.tiers.Uploader(r.Context(), &source{}, r.url, "gw"))
		test(r, testkit.Must(r.tiers.Bucket(r.url)))
	})
}

func (r *rig) put(bucket cold.Bucket, name string, data []byte) {
	r.Helper()
	sum := md5.Sum(data)
	if err := bucket.Put(r.Context(), name, bytes.NewReader(data), int64(len(data)), sum[:]); err != nil {
		r.Fatal(err)
	}
}

func TestBucketReadsExactRanges(t *testing.T) {
	eachBucket(t, func(r *rig, bucket cold.Bucket) {
		const name, data = "gw%2F1/日志/object", "0123456789"
		r.put(bucket, name, []byte(data))
		if size, err := bucket.Size(r.Context(), name); size != 10 || err != nil {
			r.Errorf("Size = %d, %v", size, err)
		}
		for _, want := range []string{"0", "345", "9", data} {
			got := make([]byte, len(want))
			if _, err := bucket.Read(r.Context(), name, 10, got, int64(strings.Index(data, want))); string(got) != want || err != nil {
				r.Errorf("Read = %q, %v; want %q", got, err, want)
			}
		}
		for _, offset := range []int64{8, 10} {
			if _, err := bucket.Read(r.Context(), name, 10, make([]byte, 3), offset); err == nil {
				r.Errorf("read past the end from %d", offset)
			}
		}
	})
}

func TestBucketStoresWholeOrNothing(t *testing.T) {
	eachBucket(t, func(r *rig, bucket cold.Bucket) {
		sum := md5.Sum([]byte("right"))
		for name, body := range map[string]io.Reader{
			"changed": strings.NewReader("wrong"),
			"short":   strings.NewReader("rig"),
			"broken":  io.MultiReader(strings.NewReader("rig"), iotest.ErrReader(errors.New("bad block"))),
		} {
			if bucket.Put(r.Context(), name, body, 5, sum[:]) == nil {
				r.Errorf("took a %s body", name)
			}
			_, sizeErr := bucket.Size(r.Context(), name)
			_, readErr := bucket.Read(r.Context(), name, 5, make([]byte, 1), 0)
			if !errors.Is(sizeErr, fs.ErrNotExist) || !errors.Is(readErr, fs.ErrNotExist) {
				r.Errorf("after a %s body: %v, and %v", name, sizeErr, readErr)
			}
		}
	})
}

func TestBucketListsOnePrefix(t *testing.T) {
	eachBucket(t, func(r *rig, bucket cold.Bucket) {
		for _, name := range []string{"gw/a/1", "gw/b/22", "gw2/a/1"} {
			r.put(bucket, name, []byte(name))
		}
		for prefix, want := range map[string]map[string]int64{"gw/": {"gw/a/1": 6, "gw/b/22": 7}, "none/": {}} {
			got := map[string]int64{}
			err := bucket.List(r.Context(), prefix, func(name string, size int64, _ time.Time) { got[name] = size })
			if err != nil || !maps.Equal(got, want) {
				r.Errorf("List(%q) = %v, %v", prefix, got, err)
			}
		}
	})
}
