package cold

import (
	"bytes"
	"context"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
)

// PutNotice stores a notice, in place of any of its name.
func (t *Tiers) PutNotice(ctx context.Context, notice manifest.Notice) error {
	tier, err := t.tier(notice.Tier)
	if err != nil {
		return err
	}
	recipients, err := t.recipientsFor(ctx, tier, notice.Home())
	if err != nil {
		return err
	}
	if recipients != nil {
		if notice.Content, err = newEnvelope(append(noticeLabel(notice.Name), notice.Content...), recipients); err != nil {
			return err
		}
	}
	return tier.putSmall(ctx, notice.Name, notice.Content)
}

// noticeLabel starts an encrypted notice, and binds it to its name.
func noticeLabel(name string) []byte { return []byte(name + "\n") }

// Notices reads those of a home. One too long to be a notice gets no content, and one that is refused or
// cannot be decrypted gets an Err.
func (t *Tiers) Notices(ctx context.Context, home manifest.Home) (notices []manifest.Notice, err error) {
	err = t.readSmall(ctx, home, manifest.NoticeFolder, maxObjectBytes, func(object manifest.Object, content []byte, err error) {
		if err == nil && bytes.HasPrefix(content, []byte(envelopeMagic)) {
			content, err = t.decryptNotice(ctx, object, content)
		}
		notices = append(notices, manifest.Notice{Object: object, Content: content, Err: err})
	})
	return notices, err
}

func (t *Tiers) decryptNotice(ctx context.Context, notice manifest.Object, envelope []byte) ([]byte, error) {
	content, err := t.unlock(ctx, notice.Home(), envelope)
	if err != nil {
		return nil, err
	}
	content, isItsOwn := bytes.CutPrefix(content, noticeLabel(notice.Name))
	if !isItsOwn {
		return nil, pack.Damaged("it was written under another name")
	}
	return bytes.Clone(content), nil
}
