package cold

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"
	"unicode"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// The format is in docs/internals/format/object.md.
const (
	objectMagic  = "EDGECOLD"
	trailerBytes = 20

	plainVersion     = 1
	encryptedVersion = 2

	stampLayout = "20060102T150405Z"

	maxObjectBytes = 16 << 20 // before encryption; one PUT, which a flaky uplink can still finish

	// tailGuess is read when an index's length is unknown. Most fit, which saves a request.
	tailGuess = 16 << 10

	// maxElementBytes is the longest name of a file on common file systems.
	maxElementBytes = 255
)

var (
	errDamagedTail = pack.Damaged("it does not end in a valid index")

	namePattern = regexp.MustCompile(`^[^/]+/[^/]+/\d{8}T\d{6}Z-\d{8}T\d{6}Z-[0-9a-f]{16}$`)
)

// appendTrailer turns an index into an object's tail. That of an encrypted object has its envelope too.
func appendTrailer(index []byte, version uint32) []byte {
	tail := binary.LittleEndian.AppendUint32(index, uint32(len(index)))
	tail = binary.LittleEndian.AppendUint32(tail, version)
	tail = binary.LittleEndian.AppendUint32(tail, pack.Checksum(tail))
	return append(tail, objectMagic...)
}

// A tail is the end of an object, from its index on, with a sound checksum.
type tail struct {
	data   []byte
	offset int64 // in the object
}

// content is all but the trailer.
func (t tail) content() []byte { return t.data[:max(0, len(t.data)-trailerBytes)] }

func (t tail) version() uint32 {
	return binary.LittleEndian.Uint32(t.data[len(t.data)-trailerBytes+4:])
}

func (t tail) isEncrypted() bool { return t.version() == encryptedVersion }

// ReadAt takes an offset in the object.
func (t tail) ReadAt(p []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(t.data).ReadAt(p, offset-t.offset)
	if err != nil {
		return n, errDamagedTail
	}
	return n, nil
}

// readTail takes one read if object.Index is known.
func readTail(from io.ReaderAt, object manifest.Object) (tail, error) {
	length := object.Index
	if length == 0 {
		length = min(tailGuess, object.Size)
	}
	data, err := readLast(from, object, length)
	if err != nil {
		return tail{}, err
	}
	length = int64(binary.LittleEndian.Uint32(data[len(data)-trailerBytes:])) + trailerBytes
	if length > int64(len(data)) {
		if data, err = readLast(from, object, length); err != nil {
			return tail{}, err
		}
	}
	t := tail{data[len(data)-int(length):], object.Size - length}
	checked := len(t.content()) + 8
	switch {
	case pack.Checksum(t.data[:checked]) != binary.LittleEndian.Uint32(t.data[checked:]):
		return tail{}, fmt.Errorf("object %s: %w", object.Name, errDamagedTail)
	case t.version() != plainVersion && !t.isEncrypted():
		return tail{}, fmt.Errorf("object %s has format version %d: upgrade edgelog to read it", object.Name, t.version())
	case object.Encrypted && !t.isEncrypted():
		return tail{}, fmt.Errorf("object %s: %w", object.Name, errNotEncrypted)
	}
	return t, nil
}

func readLast(from io.ReaderAt, object manifest.Object, length int64) ([]byte, error) {
	if length >= trailerBytes && length <= min(object.Size, maxObjectBytes) {
		data := make([]byte, length)
		if _, err := from.ReadAt(data, object.Size-length); err != nil {
			return nil, err
		}
		if string(data[len(data)-len(objectMagic):]) == objectMagic {
			return data, nil
		}
	}
	return nil, fmt.Errorf("object %s: %w", object.Name, errDamagedTail)
}

// newName makes a name that no other upload has, even from a gateway cloned from this one.
func newName(gateway string, mark uint32, info segment.Info) (string, error) {
	folders := []string{EscapeName(gateway), EscapeName(info.Stream)}
	for _, folder := range folders {
		if folder == "" || len(folder) > maxElementBytes {
			return "", fmt.Errorf("%w: the names of gateway %q and stream %q must each take 1 to %d bytes in an object's name",
				fault.ErrInvalid, gateway, info.Stream, maxElementBytes)
		}
	}
	stamp := func(nanos int64) string { return time.Unix(0, nanos).UTC().Format(stampLayout) }
	return fmt.Sprintf("%s/%s/%s-%s-%08x%08x", folders[0], folders[1], stamp(info.Newest), stamp(info.Oldest), mark, rand.Uint32()), nil
}

// EscapeName escapes a gateway's or a stream's name so that it is one folder's name in any bucket or file system.
func EscapeName(text string) string {
	var element strings.Builder
	for i, r := range text {
		innerDot := r == '.' && i > 0 && i < len(text)-1
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || innerDot {
			element.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&element, "%%%02X", b)
		}
	}
	return element.String()
}
