package cold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// EncryptsTo lists the recovery keys that new objects in a tier are encrypted to, or none if they are plain.
func (t *Tiers) EncryptsTo(url string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if access := t.access[url]; len(access.EncryptTo) > 0 || access.AllowPlain {
		return access.EncryptTo
	}
	return t.encryptTo
}

func (t *Tiers) allowsPlain(url string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.access[url].AllowPlain
}

// recipientsFor gives the keys to encrypt to in a home (one gateway's prefix in one tier), or nil if it is plain. The first is the gateway's own,
// which is durable on return. The others are the recovery keys, whose secret halves the operator keeps.
func (t *Tiers) recipientsFor(ctx context.Context, tier *tier, home manifest.Home) ([]age.Recipient, error) {
	texts := slices.Compact(slices.Sorted(slices.Values(t.EncryptsTo(tier.url))))
	if len(texts) == 0 {
		// A command that was run without the usual configuration must not give the records away.
		if !t.allowsPlain(tier.url) && t.hasKeysFor(tier.url) {
			return nil, fmt.Errorf("%w: this folder's objects in %s are encrypted, and new ones would not be: %s", fault.ErrInvalid, tier.url, remedy.KeepEncrypting)
		}
		return nil, nil
	}
	recovery, err := parseRecipients(texts)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	use := keyUse{home: home, encryptTo: strings.Join(texts, " ")}
	if use.disk, err = tier.diskID(ctx); err != nil {
		return nil, err
	}
	own, err := t.currentKey(ctx, tier, use, recovery)
	if err != nil {
		return nil, err
	}
	return append([]age.Recipient{own.identity.Recipient()}, recovery...), t.keyring.sync()
}

// currentKey gives the home's newest key, or makes a new one if the recovery keys or the disk have changed since.
func (t *Tiers) currentKey(ctx context.Context, tier *tier, use keyUse, recovery []age.Recipient) (ownKey, error) {
	if t.makingKey.Acquire(ctx, 1) != nil {
		return ownKey{}, context.Cause(ctx)
	}
	defer t.makingKey.Release(1)
	if keys := t.keyring.of(use.home); len(keys) > 0 && keys[0].use == use {
		return keys[0], nil
	}
	return t.newOwnKey(ctx, tier, use, recovery)
}

// hasKeysFor reports whether the folder has keys for a tier, under any spelling of its server's address.
func (t *Tiers) hasKeysFor(url string) bool {
	place, _ := parseLocation(url)
	keys, _ := t.keyring.all()
	return slices.ContainsFunc(keys, func(key ownKey) bool {
		other, err := parseLocation(key.use.home.Tier)
		return err == nil && other.bucket == place.bucket && other.path == place.path
	})
}

// KeyProblem says why the folder may not be able to read its own objects, or returns nil.
func (t *Tiers) KeyProblem(hasEncryptedObjects bool) error {
	keys, err := t.keyring.all()
	switch {
	case err != nil:
		return fmt.Errorf("an encryption key cannot be read: %w; %s, and the file can then be removed", err, remedy.RecoverKeys)
	case hasEncryptedObjects && len(keys) == 0 && len(t.unlocker.Load().recovery) == 0:
		return fmt.Errorf("some objects are encrypted, and %s has no key: %s", t.keyring.dir, remedy.RecoverKeys)
	}
	return nil
}

// CheckPlainWrite refuses to put plain files in the bucket or the folder of a tier that is encrypted.
// It looks at the given tiers, those of the options, and those that the folder has keys for.
func (t *Tiers) CheckPlainWrite(url string, tiers []string) error {
	t.mu.Lock()
	for named := range t.access {
		tiers = append(tiers, named)
	}
	t.mu.Unlock()
	keys, _ := t.keyring.all()
	for _, key := range keys {
		tiers = append(tiers, key.use.home.Tier)
	}
	for _, tier := range tiers {
		isEncrypted := len(t.EncryptsTo(tier)) > 0 || t.hasKeysFor(tier) || len(t.unlocker.Load().recovery) > 0
		if isEncrypted && !t.allowsPlain(tier) && sharesStorage(url, tier) {
			return fmt.Errorf("%w: an export is not encrypted, and %s lies with the encrypted tier %s: export to another place, or %s",
				fault.ErrInvalid, url, tier, remedy.AllowPlainExport)
		}
	}
	return nil
}

// sharesStorage reports whether a URL is in a tier's bucket, or in its folder. One server may have several names,
// so a bucket's own name decides.
func sharesStorage(url, tier string) bool {
	inner, badURL := parseLocation(url)
	outer, badTier := parseLocation(tier)
	if badURL != nil || badTier != nil || inner.bucket != outer.bucket {
		return false
	}
	if inner.scheme != "file" {
		return true
	}
	innerPath, _ := locate(inner.path)
	outerPath, _ := locate(outer.path)
	return strings.HasPrefix(innerPath+"/", outerPath+"/")
}
