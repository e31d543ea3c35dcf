package cold

import (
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

// The format is in docs/format/object.md.
const (
	objectMagic   = "EDGECOLD"
	objectVersion = 1
	trailerBytes  = 20

	stampLayout = "20060102T150405Z"

	maxObjectBytes = 16 << 20 // one PUT, which a flaky uplink can still finish

	// tailGuess is read when an index's length is unknown. Most fit, which saves a request.
	tailGuess = 16 << 10

	// maxElementBytes is the longest name of a file on common file systems.
	maxElementBytes = 255
)

var (
	errDamagedTail = pack.Damaged("it does not end in a valid index")

	namePattern = regexp.MustCompile(`^[^/]+/[^/]+/\d{8}T\d{6}Z-\d{8}T\d{6}Z-[0-9a-f]{16}$`)
)

// appendTrailer turns an index into an object's tail.
func appendTrailer(index []byte) []byte {
	tail := binary.LittleEndian.AppendUint32(index, uint32(len(index)))
	tail = binary.LittleEndian.AppendUint32(tail, objectVersion)
	tail = binary.LittleEndian.AppendUint32(tail, pack.Checksum(tail))
	return append(tail, objectMagic...)
}

// readIndex returns an object's index, in one read if object.Index is known.
func readIndex(from io.ReaderAt, object manifest.Object) ([]byte, error) {
	length := object.Index
	if length == 0 {
		length = min(tailGuess, object.Size)
	}
	tail, err := readTail(from, object, length)
	if err != nil {
		return nil, err
	}
	length = int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerBytes:])) + trailerBytes
	if length > int64(len(tail)) {
		if tail, err = readTail(from, object, length); err != nil {
			return nil, err
		}
	}
	tail = tail[len(tail)-int(length):]
	index, trailer := tail[:length-trailerBytes], tail[length-trailerBytes:]
	if pack.Checksum(tail[:len(index)+8]) != binary.LittleEndian.Uint32(trailer[8:]) {
		return nil, fmt.Errorf("object %s: %w", object.Name, errDamagedTail)
	}
	if version := binary.LittleEndian.Uint32(trailer[4:]); version != objectVersion {
		return nil, fmt.Errorf("object %s has format version %d: upgrade edgelog to read it", object.Name, version)
	}
	return index, nil
}

func readTail(from io.ReaderAt, object manifest.Object, length int64) ([]byte, error) {
	if length >= trailerBytes && length <= min(object.Size, maxObjectBytes) {
		tail := make([]byte, length)
		if _, err := from.ReadAt(tail, object.Size-length); err != nil {
			return nil, err
		}
		if string(tail[len(tail)-len(objectMagic):]) == objectMagic {
			return tail, nil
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
