package cold

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/singleflight"

	"edgelog/internal/lru"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

const (
	// maxOpenedBytes bounds the envelopes' contents that are kept. Opening one takes milliseconds on a small board.
	maxOpenedBytes   = 512 << 10
	openedEntryBytes = 160 // beside its content
	// A home's backups are read again after backupsFreshFor, if they lack a key.
	backupsFreshFor = time.Minute
	maxBackupHomes  = 1024
)

// An unlocker has the recovery keys, and remembers what has been opened. A change of the options replaces it.
type unlocker struct {
	recovery []age.Identity
	reading  singleflight.Group // of backups

	mu          sync.Mutex
	opened      lru.Map[[sha256.Size]byte, []byte] // by the envelope's hash
	openedBytes int
	backups     lru.Map[manifest.Home, backedUp]
}

// backedUp are the keys that a home's backups had at some time.
type backedUp struct {
	identities []age.Identity
	read       time.Time
}

// readKey reads an encrypted object's key from its envelope.
func (t *Tiers) readKey(ctx context.Context, from io.ReaderAt, object manifest.Object) (key *objectKey, err error) {
	envelope, partBytes, err := readEnvelope(from, object.Size)
	var content []byte
	if err == nil {
		content, err = t.unlock(ctx, object.Home(), envelope)
	}
	if err == nil {
		key, err = parseObjectKey(content, object.Name, partBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("object %s: %w", object.Name, err)
	}
	return key, nil
}

// unlock opens an envelope of a home with the folder's own keys, the recovery keys, or else the keys
// in the home's backups. The caller must not change the result.
func (t *Tiers) unlock(ctx context.Context, home manifest.Home, envelope []byte) ([]byte, error) {
	u, hash := t.unlocker.Load(), sha256.Sum256(envelope)
	if content, found := u.recall(hash); found {
		return content, nil
	}
	content, err := openEnvelope(envelope, slices.Concat(t.keyring.identities(), u.recovery))
	if errors.Is(err, fault.ErrNoKey) && len(u.recovery) > 0 {
		var identities []age.Identity
		if identities, err = t.backedUpKeys(ctx, u, home); err == nil {
			content, err = openEnvelope(envelope, identities)
		}
	}
	switch {
	case err == nil:
		u.remember(hash, content)
	case errors.Is(err, fault.ErrNoKey) && len(u.recovery) > 0:
		err = fmt.Errorf("%w: the recovery key that was given is not one that its gateway encrypts to", err)
	case errors.Is(err, fault.ErrNoKey):
		err = fmt.Errorf("%w: %s", err, remedy.GiveIdentity)
	}
	return content, err
}

func (t *Tiers) backedUpKeys(ctx context.Context, u *unlocker, home manifest.Home) ([]age.Identity, error) {
	read := u.reading.DoChan(home.Tier+"\n"+home.Prefix, func() (any, error) {
		if known, isFresh := u.recallBackups(home); isFresh {
			return known, nil
		}
		// Other queries may be waiting too, and the tier's own time-outs bound this.
		keys, err := t.readBackups(context.WithoutCancel(ctx), home, u.recovery)
		found := backedUp{read: time.Now()}
		for _, key := range keys {
			found.identities = append(found.identities, key)
		}
		if err == nil {
			u.rememberBackups(home, found)
		}
		return found, err
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case result := <-read:
		if result.Err != nil && !errors.Is(result.Err, fault.ErrUnreachable) { // not wrapped, or a missing backup would look like a missing object
			return nil, errors.New("cannot read the backup of its gateway's keys: " + result.Err.Error())
		}
		return result.Val.(backedUp).identities, result.Err
	}
}

func (u *unlocker) recall(hash [sha256.Size]byte) ([]byte, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.opened.Get(hash)
}

func (u *unlocker) remember(hash [sha256.Size]byte, content []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if _, found := u.opened.Get(hash); found {
		return
	}
	u.opened.Put(hash, slices.Clone(content)) // with no spare capacity
	u.openedBytes += len(content) + openedEntryBytes
	for oldest, content := range u.opened.OldestFirst() {
		if u.openedBytes <= maxOpenedBytes {
			break
		}
		u.opened.Remove(oldest)
		u.openedBytes -= len(content) + openedEntryBytes
	}
}

func (u *unlocker) recallBackups(home manifest.Home) (known backedUp, isFresh bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	known, found := u.backups.Get(home)
	return known, found && time.Since(known.read) < backupsFreshFor
}

func (u *unlocker) rememberBackups(home manifest.Home, found backedUp) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.backups.Put(home, found)
	for oldest := range u.backups.OldestFirst() {
		if u.backups.Len() <= maxBackupHomes {
			break
		}
		u.backups.Remove(oldest)
	}
}
