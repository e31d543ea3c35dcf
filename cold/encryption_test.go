package cold_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// encrypt gives the rig a new recovery key in place of any other, and returns its identity.
func (r *rig) encrypt() string {
	identity, recipient, err := cold.NewIdentity()
	if err != nil {
		r.Fatal(err)
	}
	if r.options.KeysDir == "" {
		r.options.KeysDir = r.TempDir() + "/keys"
	}
	r.options.EncryptTo = []string{recipient}
	r.restart()
	return identity
}

// elsewhere is another machine, which has only the bucket's keys and perhaps a recovery key.
func (r *rig) elsewhere(identity string) *rig {
	other := &rig{T: r.T, url: r.url, proxy: r.proxy, options: cold.Options{Keys: r.options.Keys, KeysDir: r.TempDir() + "/keys", Identity: identity}}
	other.restart()
	return other
}

func (r *rig) wantNoKey(s *source) {
	r.Helper()
	if _, err := r.open(s).Index(); !errors.Is(err, store.ErrNoKey) {
		r.Errorf("error %v, want one for a missing key", err)
	}
}

func TestWhoCanRead(t *testing.T) {
	eachKind(t, func(r *rig) {
		plain := r.stored(3000)
		first := r.encrypt()
		early := r.stored(20000)
		second := r.encrypt()
		late := r.stored(5000)

		r.restart()
		for _, s := range []*source{plain, early, late} {
			r.wantWhole(s)
			r.elsewhere(second).wantWhole(s)
		}
		r.elsewhere(first).wantWhole(early)
		r.elsewhere(first).wantNoKey(late)
		r.elsewhere("").wantNoKey(early)
		r.elsewhere("").wantWhole(plain)

		heir := r.elsewhere("")
		if found, err := heir.tiers.InheritKeys(r.Context(), cold.HomeOf(r.url, "gw"), second); found != 2 || err != nil {
			r.Fatalf("found %d keys; error: %v", found, err)
		}
		heir.restart()
		heir.wantWhole(early)
		heir.wantWhole(late)
	})
}

func TestEncryptionTakesNoMoreRequests(t *testing.T) {
	r := s3Rig(t)
	count := func() (upload, read int64) {
		r.stored(100) // the first object of a gateway comes with the backup of its key
		s := newSource(100000)
		if err := r.upload(s); err != nil {
			t.Fatal(err)
		}
		upload = r.requests.Swap(0)
		for range 2 { // the second time from the cache
			remote := r.open(s)
			testkit.Must(remote.Index())
			if err := remote.Fetch([]segment.Extent{{Offset: 1000, Length: 30000}, {Offset: 31500, Length: 9000}}); err != nil {
				t.Fatal(err)
			}
			r.wantBytes(remote, s, 1000, 4)
			r.wantBytes(remote, s, 31500, 9000)
		}
		return upload, r.requests.Swap(0)
	}
	plainUpload, plainRead := count()
	r.encrypt()
	if upload, read := count(); upload != plainUpload || read != plainRead {
		t.Errorf("%d requests to upload and %d to read, and without encryption %d and %d", upload, read, plainUpload, plainRead)
	}
}

// The object arrived, but the gateway stopped before it had recorded that.
func TestResumedUploadKeepsItsObject(t *testing.T) {
	for _, wasPlain := range []bool{false, true} {
		r := s3Rig(t)
		if !wasPlain {
			r.encrypt()
		}
		s := r.stored(9000)
		first := *s.Object
		s.Object = &manifest.Object{Tier: first.Tier, Name: first.Name}
		r.encrypt()
		if err := r.upload(s); err != nil || *s.Object != first || len(r.objects()) != 1 {
			t.Errorf("%v became %v, among %d objects; error: %v", first, s.Object, len(r.objects()), err)
		}
		r.wantWhole(s)
	}
}

func TestLostObjectIsSentAgainUnderANewKey(t *testing.T) {
	r := s3Rig(t)
	r.encrypt()
	s := r.stored(9000)
	testkit.Must(r.open(s).Index()) // which caches the old key
	if err := testkit.Must(r.tiers.Bucket(r.url)).Delete(t.Context(), s.Object.Name); err != nil {
		t.Fatal(err)
	}
	s.Object = &manifest.Object{Tier: s.Object.Tier, Name: s.Object.Name}
	if err := r.upload(s); err != nil {
		t.Fatal(err)
	}
	r.wantWhole(s)
}

func TestNoKeyIsUsedWithoutItsBackup(t *testing.T) {
	r := s3Rig(t)
	r.encrypt()
	r.misbehave(http.MethodPut, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if strings.Contains(request.URL.Path, "/.keys/") {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			next.ServeHTTP(w, request)
		}
	})
	err := r.upload(newSource(100))
	if keys, _ := os.ReadDir(r.options.KeysDir); err == nil || len(keys) > 0 || len(r.objects()) > 0 {
		t.Errorf("%d keys and %d objects; error: %v", len(keys), len(r.objects()), err)
	}
}

func TestDamagedKeyIsKeptAndReported(t *testing.T) {
	r := folderRig(t)
	r.encrypt()
	old := r.stored(100)
	path := filepath.Join(r.options.KeysDir, "000001.key")
	sound := testkit.Must(os.ReadFile(path))
	if err := os.WriteFile(path, sound[:len(sound)-5], 0o600); err != nil {
		t.Fatal(err)
	}
	r.restart()
	wantError(t, r.tiers.KeyProblem(true), "000001.key is damaged")
	r.wantNoKey(old)
	r.wantWhole(r.stored(200))
	if kept := testkit.Must(os.ReadFile(path)); !bytes.Equal(kept, sound[:len(sound)-5]) {
		t.Error("the damaged key was overwritten")
	}
}

func TestNoticesAreEncrypted(t *testing.T) {
	r := folderRig(t)
	identity := r.encrypt()
	r.stored(100)
	notice := manifest.Notice{Object: manifest.Object{Tier: r.url, Name: "gw/.deleting/1"}, Content: []byte("device = 'lock-1'")}
	if err := r.tiers.PutNotice(t.Context(), notice); err != nil {
		t.Fatal(err)
	}
	path := strings.TrimPrefix(r.url, "file://") + "/" + notice.Name
	if bytes.Contains(testkit.Must(os.ReadFile(path)), []byte("lock-1")) {
		t.Error("the notice is plain")
	}
	read := func(r *rig) manifest.Notice { return testkit.Must(r.tiers.Notices(t.Context(), notice.Home()))[0] }
	for _, reader := range []*rig{r, r.elsewhere(identity)} {
		if got := read(reader); !bytes.Equal(got.Content, notice.Content) {
			t.Errorf("read %q; error: %v", got.Content, got.Err)
		}
	}
	wantError(t, read(r.elsewhere("")).Err, "no key")
	if err := os.Rename(path, path+"2"); err != nil {
		t.Fatal(err)
	}
	wantError(t, read(r).Err, "another name")
}

// This follows docs/internals/format/encryption.md, and uses none of the package's own decoding.
func TestAgeOpensAnObject(t *testing.T) {
	if _, err := exec.LookPath("age"); err != nil {
		t.Skip("it needs the age program")
	}
	r := folderRig(t)
	identity := t.TempDir() + "/recovery.key"
	if err := os.WriteFile(identity, []byte(r.encrypt()), 0o600); err != nil {
		t.Fatal(err)
	}
	s := r.stored(5000)
	object := testkit.Must(os.ReadFile(strings.TrimPrefix(r.url, "file://") + "/" + s.Object.Name))
	end := len(object) - 28
	for _, file := range []string{identity, r.options.KeysDir + "/000001.key"} {
		decrypt := exec.CommandContext(t.Context(), "age", "--decrypt", "--identity", file)
		decrypt.Stdin = bytes.NewReader(object[end-int(binary.LittleEndian.Uint32(object[end:])) : end])
		content := testkit.Must(decrypt.Output())
		if length, _ := binary.Uvarint(content[32:]); length != 5000 {
			t.Errorf("the first part has %d bytes", length)
		}
		nonce := binary.LittleEndian.AppendUint64(make([]byte, 4), 4112)
		plain, err := testkit.Must(chacha20poly1305.New(content[:32])).Open(nil, nonce, object[4112:5032], []byte(s.Object.Name))
		if err != nil || !bytes.Equal(plain, s.body[4096:]) {
			t.Errorf("the second chunk is wrong; error: %v", err)
		}
	}
}
