package cold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"filippo.io/age"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/vfs"
)

const keySuffix = ".key"

// An ownKey is an identity with which a gateway reads the objects of one home. It has a new one whenever its
// recovery keys change, since a recovery key that was removed can still open the backup of the old one.
type ownKey struct {
	identity *age.X25519Identity
	use      keyUse
}

// A keyUse is what an ownKey was made for.
type keyUse struct {
	home      manifest.Home
	disk      string // of a folder tier, since each disk needs its own backup
	encryptTo string // the recovery keys in order, between spaces; empty for a key that came with a restore
}

// fields are the comments of a key's file.
func (u *keyUse) fields() map[string]*string {
	return map[string]*string{"tier": &u.home.Tier, "prefix": &u.home.Prefix, "disk": &u.disk, "encrypt_to": &u.encryptTo}
}

// marshal gives an identity file, which the age program reads too.
func (k ownKey) marshal() []byte {
	var lines []string
	for name, value := range k.use.fields() {
		lines = append(lines, fmt.Sprintf("# %s: %q\n", name, *value))
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, "") + k.identity.String() + "\n")
}

// parseOwnKey reports false if the identity fails its checksum. Damage to a comment only leads to a new key.
func parseOwnKey(text string) (key ownKey, ok bool) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		name, quoted, _ := strings.Cut(strings.TrimPrefix(line, "# "), ": ")
		if field := key.use.fields()[name]; field != nil {
			*field, _ = strconv.Unquote(quoted)
		} else if identity, err := age.ParseX25519Identity(line); err == nil {
			key.identity = identity
		}
	}
	return key, key.identity != nil
}

// A keyring is a folder with a numbered file for each ownKey. Once stored, no file is changed or removed, so
// neither a power cut nor a failed read can cost a key.
type keyring struct {
	fs  vfs.FS
	dir string // if empty, there are no keys and none can be added

	mu       sync.Mutex
	isLoaded bool
	isSynced bool
	keys     []ownKey // the newest first
	last     int      // the highest number of a file
	unread   error    // why some are missing from keys
}

// all returns the keys, the newest first, and why there may be more. The caller must not change them.
func (r *keyring) all() ([]ownKey, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.load()
	return r.keys, r.unread
}

// load reads the folder, unless it has read all of it before.
func (r *keyring) load() {
	if r.isLoaded || r.dir == "" {
		return
	}
	entries, err := os.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	r.keys, r.unread = nil, err
	for _, entry := range slices.Backward(entries) {
		stem, isKey := strings.CutSuffix(entry.Name(), keySuffix)
		if !isKey {
			continue
		}
		number, _ := strconv.Atoi(stem)
		r.last = max(r.last, number)
		path := filepath.Join(r.dir, entry.Name())
		text, _, err := r.fs.ReadFile(path)
		if key, ok := parseOwnKey(string(text)); ok {
			r.keys = append(r.keys, key)
		} else if err != nil {
			r.unread = err
		} else {
			r.unread = fmt.Errorf("%s is damaged", path)
		}
	}
	r.isLoaded = r.unread == nil
}

// add stores a key durably, as the newest.
func (r *keyring) add(key ownKey) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dir == "" {
		return errors.New("this program was set up without a folder for its keys")
	}
	if err := r.fs.MakeFolder(r.dir); err != nil {
		return err
	}
	if _, err := os.ReadDir(r.dir); err != nil { // without a listing, the next number might overwrite a key
		return err
	}
	r.isLoaded = false
	r.load()
	r.isLoaded, r.isSynced = false, false
	path := filepath.Join(r.dir, fmt.Sprintf("%06d%s", r.last+1, keySuffix))
	err := r.fs.WriteFile(path, key.marshal())
	if err != nil {
		_ = r.fs.Remove(path) // or the next upload would take it for durable
	}
	return err
}

// sync must precede the first use of a key for an upload. A killed process may have renamed the key's file
// into place without syncing the folder, and a power cut would then lose the key.
func (r *keyring) sync() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isSynced {
		return nil
	}
	err := errors.Join(r.fs.SyncFolder(r.dir), r.fs.SyncFolder(filepath.Dir(r.dir)))
	r.isSynced = err == nil
	return err
}

// of returns the keys that were made for a home, the newest first.
func (r *keyring) of(home manifest.Home) []ownKey {
	keys, _ := r.all()
	return slices.DeleteFunc(slices.Clone(keys), func(key ownKey) bool { return key.use.home != home })
}

func (r *keyring) identities() (identities []age.Identity) {
	keys, _ := r.all()
	for _, key := range keys {
		identities = append(identities, key.identity)
	}
	return identities
}
