package cold

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
)

// A gateway's own keys are backed up in its home, encrypted to its recovery keys. So a recovery key that is added
// later opens the older objects too, and a gateway that replaces it need not keep a recovery key.
const (
	backupFolder   = ".keys/" // no stream's folder starts with a dot
	maxBackupBytes = 1 << 20  // about 13,000 keys: a new one comes with each change of disk or of recovery keys
)

// newOwnKey makes the key for a use. The backup goes first, so a key that the folder has is known to have one.
func (t *Tiers) newOwnKey(ctx context.Context, tier *tier, use keyUse, recovery []age.Recipient) (ownKey, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return ownKey{}, err
	}
	made := ownKey{identity, use}
	var text strings.Builder
	for _, key := range append([]ownKey{made}, t.keyring.of(use.home)...) {
		text.WriteString(key.identity.String() + "\n")
	}
	backup, err := newEnvelope([]byte(text.String()), recovery)
	if err != nil {
		return ownKey{}, err
	}
	id := sha256.Sum256(backup)
	if err := tier.putSmall(ctx, fmt.Sprintf("%s%s%x.age", use.home.Prefix, backupFolder, id[:8]), backup); err != nil {
		return ownKey{}, err
	}
	if err := t.keyring.add(made); err != nil {
		return ownKey{}, fmt.Errorf("cannot store the gateway's encryption key: %w", err)
	}
	return made, nil
}

// readBackups returns a home's keys, from those of its backups that the recovery keys open.
func (t *Tiers) readBackups(ctx context.Context, home manifest.Home, recovery []age.Identity) (keys []*age.X25519Identity, err error) {
	isFound := map[string]bool{}
	var unread error
	err = t.readSmall(ctx, home, backupFolder, maxBackupBytes, func(_ manifest.Object, backup []byte, refusal error) {
		unread = cmp.Or(unread, refusal)
		text, _ := openEnvelope(backup, recovery) // a backup that does not open is skipped, since it may be for other recovery keys
		for line := range strings.FieldsSeq(string(text)) {
			if key, err := age.ParseX25519Identity(line); err == nil && !isFound[line] {
				keys, isFound[line] = append(keys, key), true
			}
		}
	})
	if len(keys) == 0 { // the recovery key may well be the right one
		err = cmp.Or(err, unread)
	}
	return keys, err
}

// InheritKeys copies a home's keys from its backups to this folder, which can then read the home's objects unaided.
// It opens them with the identities of the options and any in the given text, which are not kept. It counts the keys
// that it found.
func (t *Tiers) InheritKeys(ctx context.Context, home manifest.Home, identities string) (found int, err error) {
	recovery := t.unlocker.Load().recovery
	if identities != "" {
		given, err := parseIdentities(identities)
		if err != nil {
			return 0, fmt.Errorf("%w: the recovery key: %w", fault.ErrInvalid, err)
		}
		recovery = slices.Concat(recovery, given)
	}
	if len(recovery) == 0 {
		return 0, nil
	}
	keys, err := t.readBackups(ctx, home, recovery)
	if err != nil || len(keys) == 0 {
		return 0, err
	}
	for _, identity := range keys {
		isKnown := slices.ContainsFunc(t.keyring.of(home), func(key ownKey) bool { return key.identity.String() == identity.String() })
		if !isKnown {
			err = errors.Join(err, t.keyring.add(ownKey{identity, keyUse{home: home}}))
		}
	}
	return len(keys), errors.Join(err, t.keyring.sync())
}
