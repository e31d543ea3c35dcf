package cold

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/pack"
)

// An envelope is a small age file. One holds an object's key, a notice, or the backup of a gateway's keys.
const (
	envelopeMagic = "age-encryption.org/v1\n"
	// footerBytes follow an object's envelope: its length and its checksum.
	footerBytes = 8
	// maxRecipients bounds what each object grows by, which is 98 bytes for each.
	maxRecipients = 16
)

var errDamagedEnvelope = pack.Damaged("its encrypted key was changed")

// NewIdentity makes a secret key in the form of the age program, and gives the recipient that encrypts to it.
func NewIdentity() (identity, recipient string, err error) {
	made, err := age.GenerateX25519Identity()
	if err != nil {
		return "", "", err
	}
	return made.String(), made.Recipient().String(), nil
}

// CheckRecipients says what is wrong with a list of recovery keys to encrypt to.
func CheckRecipients(recipients []string) error {
	_, err := parseRecipients(recipients)
	return err
}

// parseRecipients never quotes one in an error, since it may be a secret that was put in the wrong place.
func parseRecipients(texts []string) (recipients []age.Recipient, err error) {
	if len(texts) > maxRecipients {
		return nil, fmt.Errorf("there are %d recipients, and the limit is %d", len(texts), maxRecipients)
	}
	for i, text := range texts {
		recipient, err := age.ParseX25519Recipient(text)
		switch {
		case strings.Contains(strings.ToUpper(text), "AGE-SECRET-KEY-"):
			return nil, fmt.Errorf("recipient %d is a secret key, which must not be on a gateway: give its public half, which starts with age1", i+1)
		case err != nil:
			return nil, fmt.Errorf("recipient %d is mistyped, or is not an X25519 key of age: one has 62 characters, and starts with age1", i+1)
		}
		recipients = append(recipients, recipient)
	}
	return recipients, nil
}

// CheckIdentities says what is wrong with the text of an age identity file.
func CheckIdentities(text string) error {
	_, err := parseIdentities(text)
	return err
}

func parseIdentities(text string) ([]age.Identity, error) {
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil { // which may quote a secret
		return nil, errors.New("it is not an age identity, which has lines that start with AGE-SECRET-KEY-1, comments, and no passphrase")
	}
	return identities, nil
}

func newEnvelope(content []byte, recipients []age.Recipient) ([]byte, error) {
	var envelope bytes.Buffer
	w, err := age.Encrypt(&envelope, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(content)
	err = errors.Join(err, w.Close())
	return envelope.Bytes(), err
}

// openEnvelope fails with fault.ErrNoKey if it is for none of the identities, and otherwise only for damage.
func openEnvelope(envelope []byte, identities []age.Identity) (content []byte, err error) {
	if len(identities) == 0 {
		return nil, fault.ErrNoKey
	}
	r, err := age.Decrypt(bytes.NewReader(envelope), identities...)
	if _, isForOthers := errors.AsType[*age.NoIdentityMatchError](err); isForOthers {
		return nil, fault.ErrNoKey
	}
	if err == nil {
		content, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, errDamagedEnvelope
	}
	return content, nil
}

// appendEnvelope adds an object's envelope and its footer. The checksum tells an envelope that is damaged
// from one that is for other keys, which age cannot.
func appendEnvelope(tail, envelope []byte) []byte {
	tail = binary.LittleEndian.AppendUint32(append(tail, envelope...), uint32(len(envelope)))
	return binary.LittleEndian.AppendUint32(tail, pack.Checksum(envelope))
}

// readEnvelope finds the envelope of an object of that size, and the bytes of the parts before it.
// It needs neither the index nor the trailer to be sound.
func readEnvelope(from io.ReaderAt, size int64) (envelope []byte, partBytes int64, err error) {
	end := size - trailerBytes - footerBytes
	if end < 0 {
		return nil, 0, errDamagedEnvelope
	}
	var footer [footerBytes]byte
	if _, err := from.ReadAt(footer[:], end); err != nil {
		return nil, 0, err
	}
	length := int64(binary.LittleEndian.Uint32(footer[:]))
	if length == 0 || length > min(end, maxObjectBytes) {
		return nil, 0, errDamagedEnvelope
	}
	envelope = make([]byte, length)
	if _, err := from.ReadAt(envelope, end-length); err != nil {
		return nil, 0, err
	}
	if pack.Checksum(envelope) != binary.LittleEndian.Uint32(footer[4:]) {
		return nil, 0, errDamagedEnvelope
	}
	return envelope, end - length, nil
}
