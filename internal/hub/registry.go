package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/hub/identity"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/text/typo"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// An entry is all that a hub must not forget of one gateway. Each has a file.
type entry struct {
	Name    string    `json:"gateway"`
	Key     []byte    `json:"key,omitempty"` // nil until it enrols, and once it is revoked
	Changed time.Time `json:"changed"`       // when it was first invited, enrolled or was revoked
	Revoked bool      `json:"revoked,omitempty"`

	// These are hashes of invitations: the one that is open, and the one that the key came with.
	Invitation []byte    `json:"invitation,omitempty"`
	Expires    time.Time `json:"expires,omitzero"`
	Used       []byte    `json:"used,omitempty"`
}

// A Registry has the invitations and the keys of a hub's gateways. It is safe for concurrent use.
type Registry struct {
	folder string

	writing  sync.Mutex // held for the whole of a change, with its sync
	mutex    sync.Mutex
	entries  map[string]entry
	enrolled []string // in order; replaced and never changed
}

// OpenRegistry reads the one in a data folder, whose lock the caller holds. It need not exist yet.
func OpenRegistry(data string) (*Registry, error) {
	r := &Registry{folder: filepath.Join(data, folderName, "gateways"), entries: map[string]entry{}}
	files, err := os.ReadDir(r.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		path := filepath.Join(r.folder, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var e entry
		if json.Unmarshal(text, &e) != nil || e.Name+".json" != file.Name() {
			// The file is damaged. With a key that matches none, the gateway stays enrolled but cannot connect,
			// so answers report it as away until somebody invites it again.
			e = entry{Name: strings.TrimSuffix(file.Name(), ".json"), Key: []byte("damaged")}
		}
		r.entries[e.Name] = e
	}
	r.listEnrolled()
	return r, nil
}

func (r *Registry) listEnrolled() {
	r.enrolled = slices.DeleteFunc(slices.Sorted(maps.Keys(r.entries)), func(name string) bool { return r.entries[name].Key == nil })
}

// Enrolled lists, in order, the gateways that have a key. The caller must not change the result.
func (r *Registry) Enrolled() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.enrolled
}

func (r *Registry) find(name string) entry {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.entries[name]
}

func (r *Registry) names() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Sorted(maps.Keys(r.entries))
}

// store makes an entry durable, and only then visible in memory. The caller holds r.writing.
func (r *Registry) store(e entry) error {
	text, err := json.Marshal(e)
	if err == nil {
		err = vfs.FS{}.MakeFolder(r.folder)
	}
	if err == nil {
		err = vfs.FS{}.WriteFile(filepath.Join(r.folder, e.Name+".json"), text)
	}
	if err != nil {
		return fmt.Errorf("the hub cannot write its list of gateways: %w", err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.entries[e.Name] = e
	r.listEnrolled()
	return nil
}

// Invite makes an invitation, in place of any that is open for the name. A gateway that has the name keeps it until this is used.
func (r *Registry) Invite(name string, life time.Duration) (api.Invitation, error) {
	if err := identity.CheckName(name); err != nil {
		return api.Invitation{}, fmt.Errorf("%w: %w", store.ErrInvalid, err)
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	for _, other := range r.names() {
		if other != name && strings.EqualFold(other, name) { // they would share a file on some disks
			return api.Invitation{}, fmt.Errorf("%w: there is a gateway %s: spell it so, or choose another name", store.ErrInvalid, other)
		}
	}
	invitation, e := identity.NewInvitation(name), r.find(name)
	if e.Key == nil {
		e = entry{Name: name, Changed: now()}
	}
	e.Invitation, e.Expires = invitation.Hash(), time.Now().Add(life).UTC()
	return api.Invitation{Gateway: name, Invitation: invitation.String(), Expires: e.Expires, Replaces: e.Key != nil}, r.store(e)
}

// Revoke withdraws a gateway's key and any open invitation.
func (r *Registry) Revoke(name string) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.find(name).Name == "" {
		return fmt.Errorf("%w: no gateway %q was invited to this hub%s", store.ErrInvalid, name, typo.Suggest(name, r.names()))
	}
	return r.store(entry{Name: name, Changed: now(), Revoked: true})
}

var (
	errUnknown     = errors.New("the hub does not know this gateway's key or its invitation, as after 'edgelog hub revoke': give it a new invitation")
	errExpired     = errors.New("the invitation has expired: give the gateway a new one")
	errInviteTaken = errors.New("another machine has used this invitation: give each gateway one of its own")
)

// admit accepts a known key, or enrols a new one that comes with an open invitation. The caller has checked the signature.
func (r *Registry) admit(hello *tunnel.Hello) (isNew bool, err error) {
	if bytes.Equal(r.find(hello.Gateway).Key, hello.Key) {
		return false, nil
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	e, hash := r.find(hello.Gateway), identity.Invitation{Name: hello.Gateway, Secret: hello.Invitation}.Hash()
	switch {
	case bytes.Equal(e.Used, hash):
		return false, errInviteTaken
	case !bytes.Equal(e.Invitation, hash):
		return false, errUnknown
	case time.Now().After(e.Expires):
		return false, errExpired
	}
	return true, r.store(entry{Name: e.Name, Key: hello.Key, Changed: now(), Used: hash})
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
