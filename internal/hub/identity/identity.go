// Package identity has the invitation with which a gateway enrols at a hub, and the key that it is known by from then on.
package identity

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/text/charset"
	"edgelog/internal/vfs"
)

const (
	// FileName is in a gateway's data folder.
	FileName     = "hub-key.json"
	invitePrefix = "edgelog-invite:"
	maxNameBytes = 64
)

// CheckName says why a text cannot be the name of a gateway at a hub.
func CheckName(name string) error {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, isOdd) || name[0] == '.' {
		return fmt.Errorf("%.80q cannot name a gateway: use up to %d letters, digits, dots, dashes and underscores", name, maxNameBytes)
	}
	return nil
}

// An Invitation lets one machine enrol under a name.
type Invitation struct{ Name, Secret string }

// NewInvitation makes one with a random secret.
func NewInvitation(name string) Invitation { return Invitation{name, rand.Text()} }

func (i Invitation) String() string { return invitePrefix + i.Name + ":" + i.Secret }

// Hash is what the hub and the gateway store in place of the invitation, so that their files do not give the secret away.
func (i Invitation) Hash() []byte {
	sum := sha256.Sum256([]byte(i.String()))
	return sum[:]
}

// ReadInvitation reads a file that holds an Invitation's String.
func ReadInvitation(path string) (Invitation, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Invitation{}, fmt.Errorf("cannot read the invitation: %w", err)
	}
	rest, hasPrefix := strings.CutPrefix(strings.TrimSpace(string(charset.Bytes(text, ""))), invitePrefix)
	name, secret, _ := strings.Cut(rest, ":")
	if !hasPrefix || CheckName(name) != nil || secret == "" || strings.ContainsFunc(secret, unicode.IsSpace) {
		return Invitation{}, fmt.Errorf("%s holds no invitation: fill it with the one line that 'edgelog hub invite NAME' prints", path)
	}
	return Invitation{name, secret}, nil
}

// An Identity is who a gateway is to its hub.
type Identity struct {
	Name       string `json:"gateway"`
	Seed       []byte `json:"key"`
	Invitation []byte `json:"invitation"` // the hash of the one that the key was made for

	// Secret is that invitation's, while its file is there.
	Secret string `json:"-"`
}

// Key signs for the gateway.
func (id *Identity) Key() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(id.Seed) }

// ErrNone means that a gateway has neither a key nor an invitation.
var ErrNone = errors.New("this gateway has not enrolled at the hub: run 'edgelog hub invite NAME' there, and give what it prints with --hub-invite-file or hub.invite_file")

// ErrDamaged means that the file of the key cannot be understood.
var ErrDamaged = errors.New("is damaged")

// Find gives the identity of a data folder, and changes nothing. An invitation that is new takes the place of the
// stored identity, and then the result has no Seed yet. Once used, the invitation's file may be removed.
func Find(folder, inviteFile string) (*Identity, error) {
	stored, err := read(filepath.Join(folder, FileName))
	if inviteFile == "" {
		return stored, err
	}
	invitation, inviteErr := ReadInvitation(inviteFile)
	switch {
	case errors.Is(inviteErr, fs.ErrNotExist) && err == nil:
		return stored, nil
	case inviteErr != nil:
		return nil, inviteErr
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err == nil && bytes.Equal(stored.Invitation, invitation.Hash()):
		stored.Secret = invitation.Secret
		return stored, nil
	}
	return &Identity{Name: invitation.Name, Invitation: invitation.Hash(), Secret: invitation.Secret}, nil
}

func read(path string) (*Identity, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	} else if err != nil {
		return nil, err
	}
	var id Identity
	if json.Unmarshal(text, &id) != nil || CheckName(id.Name) != nil || len(id.Seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s %w: enrol the gateway again, with a new invitation", path, ErrDamaged)
	}
	return &id, nil
}

// Load is Find, and also makes the key for a new invitation. The key is durable before it is returned, since an
// invitation enrols only one key.
func Load(folder, inviteFile string) (*Identity, error) {
	id, err := Find(folder, inviteFile)
	if err != nil || id.Seed != nil {
		return id, err
	}
	id.Seed = make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(id.Seed) // it never fails
	return id, vfs.FS{}.Publish(filepath.Join(folder, FileName), func(file *os.File) error {
		_ = file.Chmod(0o600) // FAT has no such thing
		return json.NewEncoder(file).Encode(id)
	})
}
