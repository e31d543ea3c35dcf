package cold_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func TestUploadListAndReadBack(t *testing.T) {
	eachKind(t, func(r *rig) {
		for _, indexBytes := range []int{300, 40_000} { // the second is longer than the guess at it
			s := newSource(100_000)
			s.index = bytes.Repeat([]byte{7}, indexBytes)
			if err := r.upload(s); err != nil {
				r.Fatal(err)
			}
			if !regexp.MustCompile(`^gw/logs/20400102T030405Z-20400102T020405Z-[0-9a-f]{16}$`).MatchString(s.Object.Name) ||
				s.Object.Index != int64(indexBytes)+20 || s.Object.Size != 100_000+s.Object.Index {
				r.Errorf("recorded %+v", s.Object)
			}
			r.wantWhole(s)
			s.Object.Index = 0 // as a listing gives it
			r.wantWhole(s)
		}
		r.put(testkit.Must(r.tiers.Bucket(r.url)), "gw/logs/notes.txt", []byte("not ours"))
		if objects := r.objects(); len(objects) != 2 {
			r.Errorf("listed %v", objects)
		}
	})
}

func TestGatewayNameStaysOneElement(t *testing.T) {
	eachKind(t, func(r *rig) {
		for gateway, want := range map[string]string{
			"plant-7.example": "plant-7.example/", "..": "%2E%2E/", "../a b:%": "%2E.%2Fa%20b%3A%25/", "工厂": "工厂/",
		} {
			s := newSource(10)
			testkit.Must(testkit.Must(r.tiers.Uploader(r.Context(), s, r.url, gateway)).Upload(r.Context(), s.Segment))
			if found := testkit.Must(r.tiers.List(r.Context(), s.homes[0])); s.homes[0].Prefix != want || len(found) != 1 {
				r.Errorf("%q went to %q, which lists %v", gateway, s.homes[0].Prefix, found)
			}
		}
		s := newSource(10)
		_, err := testkit.Must(r.tiers.Uploader(r.Context(), s, r.url, strings.Repeat("x", 256))).Upload(r.Context(), s.Segment)
		wantError(r, err, "1 to 255 bytes")
	})
}

func TestUploadIsPlainAndStreamed(t *testing.T) {
	r, s := s3Rig(t), newSource(15<<20)
	var before, after runtime.MemStats
	r.misbehave(http.MethodPut, func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
		if request.ContentLength != 15<<20+320 || request.Header.Get("Content-Md5") == "" ||
			request.Header.Get("X-Amz-Content-Sha256") != "UNSIGNED-PAYLOAD" || request.Header.Get("X-Amz-Trailer") != "" {
			t.Errorf("OSS would refuse %d bytes with %v", request.ContentLength, request.Header)
		}
		_, _ = io.Copy(io.Discard, request.Body)
	})
	runtime.ReadMemStats(&before)
	if err := r.upload(s); err == nil || s.verified() {
		t.Error("verified an object that the server acknowledged and threw away")
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestMisbehavingBucketEndsWithOneObject(t *testing.T) {
	testkit.Slow(t)
	for name, test := range map[string]struct {
		method   string
		succeeds bool
		fault    fault
	}{
		"drops the reply": {http.MethodPut, true, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}},
		"stores and never replies": {http.MethodPut, false, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			<-r.Context().Done()
		}},
		"stalls mid-upload": {http.MethodPut, false, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			_, _ = io.CopyN(io.Discard, r.Body, 1000)
			time.Sleep(2 * impatience)
		}},
		"is overloaded":    {http.MethodPut, false, refuse(http.StatusServiceUnavailable, "SlowDown", "slow down")},
		"ignores a range":  {http.MethodGet, true, ignoreRange},
		"stalls mid-reply": {http.MethodGet, false, stallReply},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, s := s3Rig(t), newSource(300_000)
			if !test.succeeds {
				r.tiers.SetTimeouts(impatience, impatience)
			}
			r.misbehave(test.method, test.fault)
			err := r.upload(s)
			if s.verified() != test.succeeds || errors.Is(err, store.ErrUnreachable) == test.succeeds {
				t.Fatalf("verified: %v, error: %v", s.verified(), err)
			}
			r.behave()
			r.restart()
			if err := r.upload(s); err != nil {
				t.Fatal(err)
			}
			if objects := r.objects(); len(objects) != 1 || s.begun != 1 {
				t.Errorf("%d names recorded, and objects %v", s.begun, objects)
			}
			r.wantWhole(s)
		})
	}
}

func TestStoredObjectIsNotSentAgain(t *testing.T) {
	r := s3Rig(t)
	s := r.stored(1000)
	s.Object.Size = 0 // the power went before it was recorded
	r.misbehave(http.MethodPut, refuse(http.StatusConflict, "Conflict", "sent twice"))
	if err := r.upload(s); err != nil || !s.verified() {
		t.Errorf("verified: %v, error: %v", s.verified(), err)
	}
}

func TestTakenNameIsNeverOverwritten(t *testing.T) {
	eachKind(t, func(r *rig) {
		other, s := r.stored(1000), newSource(1000)
		s.index[0]++
		s.Object = &manifest.Object{Tier: r.url, Name: other.Object.Name}
		if err := r.upload(s); err != nil {
			r.Fatal(err)
		}
		r.wantWhole(other)
		r.wantWhole(s)
	})
}

func TestForeignObjectHasNoIndex(t *testing.T) {
	eachKind(t, func(r *rig) {
		s := r.stored(1000)
		bucket := testkit.Must(r.tiers.Bucket(r.url))
		whole := make([]byte, s.Object.Size)
		testkit.Must(bucket.Read(r.Context(), s.Object.Name, s.Object.Size, whole, 0))
		flipped := func(fromEnd int) []byte {
			data := bytes.Clone(whole)
			data[len(data)-fromEnd] ^= 0x80
			return data
		}
		for _, data := range [][]byte{whole[:5], whole[:900], flipped(1), flipped(17), flipped(20), flipped(100)} {
			r.put(bucket, "foreign", data)
			s.Object = &manifest.Object{Tier: r.url, Name: "foreign", Size: int64(len(data))}
			remote := r.open(s)
			if _, err := remote.Index(); !errors.Is(err, pack.ErrDamaged) {
				r.Errorf("Index gave %v", err)
			}
			remote.Forget()
		}
	})
}
