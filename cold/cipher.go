package cold

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"

	"golang.org/x/crypto/chacha20poly1305"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// The body of an encrypted object is a run of parts, each of which a query may fetch alone. A part is cut into
// chunks, which are encrypted one by one. The format is in docs/internals/format/encryption.md.
const (
	// plainChunkBytes is small, so that reading one column of a block decrypts little else. Its tag adds 0.4%.
	plainChunkBytes = 4 << 10
	tagBytes        = chacha20poly1305.Overhead
)

var (
	errTampered  = pack.Damaged("a part fails authentication, so it was changed, moved, or taken from another object")
	errBadLayout = pack.Damaged("its list of parts does not fit its size")
)

// An objectKey is one object's secret, with the places of its parts. It never changes once its object is written.
type objectKey struct {
	secret []byte
	aead   cipher.AEAD
	name   []byte     // of the object, to which every chunk is bound
	ends   []boundary // of the parts
}

// A boundary is a place between two chunks, as an offset before and after encryption.
type boundary struct{ plain, stored int64 }

func newObjectKey(name string) *objectKey {
	secret := make([]byte, chacha20poly1305.KeySize)
	_, _ = rand.Read(secret) // it never fails
	return objectKeyOf(secret, name)
}

func objectKeyOf(secret []byte, name string) *objectKey {
	aead, _ := chacha20poly1305.New(secret) // it fails only for a secret of another length
	return &objectKey{secret: secret, aead: aead, name: []byte(name)}
}

// marshal gives what age encrypts: the secret, and the length of each part.
func (k *objectKey) marshal() []byte {
	data := slices.Clone(k.secret)
	for i, end := range k.ends {
		data = binary.AppendUvarint(data, uint64(end.plain-k.startOf(i).plain))
	}
	return data
}

// parseObjectKey is the inverse of marshal, for an object whose parts take that many bytes.
func parseObjectKey(data []byte, name string, storedBytes int64) (*objectKey, error) {
	if len(data) < chacha20poly1305.KeySize {
		return nil, errBadLayout
	}
	k := objectKeyOf(slices.Clone(data[:chacha20poly1305.KeySize]), name)
	for lengths := data[chacha20poly1305.KeySize:]; len(lengths) > 0; {
		length, n := binary.Uvarint(lengths)
		if n <= 0 || length == 0 || length > maxObjectBytes || k.end().stored > storedBytes {
			return nil, errBadLayout
		}
		k.addPart(int64(length))
		lengths = lengths[n:]
	}
	if len(k.ends) == 0 || k.end().stored != storedBytes {
		return nil, errBadLayout
	}
	return k, nil
}

func (k *objectKey) addPart(length int64) {
	start, chunks := k.end(), (length+plainChunkBytes-1)/plainChunkBytes
	k.ends = append(k.ends, boundary{start.plain + length, start.stored + length + chunks*tagBytes})
}

func (k *objectKey) startOf(part int) boundary {
	if part == 0 {
		return boundary{}
	}
	return k.ends[part-1]
}

func (k *objectKey) end() boundary { return k.startOf(len(k.ends)) }

// lastPart gives the plain offset and length of the last part, which is the object's index.
func (k *objectKey) lastPart() segment.Extent {
	start := k.startOf(len(k.ends) - 1).plain
	return segment.Extent{Offset: start, Length: k.end().plain - start}
}

// chunkAt finds the chunk that holds a plain offset.
func (k *objectKey) chunkAt(offset int64) (start, end boundary) {
	part := sort.Search(len(k.ends), func(i int) bool { return k.ends[i].plain > offset })
	start = k.startOf(part)
	before := (offset - start.plain) / plainChunkBytes
	start = boundary{start.plain + before*plainChunkBytes, start.stored + before*(plainChunkBytes+tagBytes)}
	length := min(plainChunkBytes, k.ends[part].plain-start.plain)
	return start, boundary{start.plain + length, start.stored + length + tagBytes}
}

// stored gives the whole chunks that hold a plain extent. It reports false for one that the parts do not cover.
func (k *objectKey) stored(plain segment.Extent) (segment.Extent, bool) {
	if plain.Offset < 0 || plain.Length < 0 || plain.Length > k.end().plain-plain.Offset {
		return segment.Extent{}, false
	}
	if plain.Length == 0 {
		return segment.Extent{}, true
	}
	first, _ := k.chunkAt(plain.Offset)
	_, last := k.chunkAt(end(plain) - 1)
	return segment.Extent{Offset: first.stored, Length: last.stored - first.stored}, true
}

// nonceAt is unique under a key, since no two chunks of an object start at one offset.
func nonceAt(stored int64) []byte {
	return binary.LittleEndian.AppendUint64(make([]byte, 4, chacha20poly1305.NonceSize), uint64(stored))
}

// readAt fills p from a plain offset, with one read of the stored object.
func (k *objectKey) readAt(object io.ReaderAt, p []byte, offset int64) (n int, err error) {
	at, ok := k.stored(segment.Extent{Offset: offset, Length: int64(len(p))})
	if !ok {
		return 0, io.EOF
	}
	chunks := make([]byte, at.Length)
	if _, err := object.ReadAt(chunks, at.Offset); err != nil {
		return 0, err
	}
	for n < len(p) {
		start, end := k.chunkAt(offset + int64(n))
		chunk := chunks[start.stored-at.Offset : end.stored-at.Offset]
		plain, err := k.aead.Open(chunk[:0], nonceAt(start.stored), chunk, k.name)
		if err != nil {
			return 0, fmt.Errorf("object %s: %w", k.name, errTampered)
		}
		n += copy(p[n:], plain[offset+int64(n)-start.plain:])
	}
	return n, nil
}

// A partWriter encrypts what each call of Write is given as one part, and notes the parts in its key.
type partWriter struct {
	key    *objectKey
	to     io.Writer
	buffer []byte
}

// newPartWriter starts an object afresh under the secret and the name of key. What is sent to a tier under one
// secret must always be the same bytes, or a nonce would be used twice.
func newPartWriter(key *objectKey, to io.Writer) *partWriter {
	return &partWriter{key: objectKeyOf(key.secret, string(key.name)), to: to}
}

func (w *partWriter) Write(part []byte) (int, error) {
	if len(part) == 0 {
		return 0, nil
	}
	offset := w.key.end().stored
	for chunk := range slices.Chunk(part, plainChunkBytes) {
		w.buffer = w.key.aead.Seal(w.buffer[:0], nonceAt(offset), chunk, w.key.name)
		if _, err := w.to.Write(w.buffer); err != nil {
			return 0, err
		}
		offset += int64(len(w.buffer))
	}
	w.key.addPart(int64(len(part)))
	return len(part), nil
}
