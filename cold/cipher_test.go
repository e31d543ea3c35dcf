package cold

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"filippo.io/age"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A fixed key, so that the inputs which the fuzzer keeps stay meaningful.
const testIdentity = "AGE-SECRET-KEY-1DV6DUA9Z0M0NXR5ACXGAXDWEFRAV87HJMEH4Z097MPNMW0DD0KUQ24LXJ8"

// parts are a segment of any parts, of which the last is its index.
type parts struct {
	Source
	each [][]byte
}

func randomParts(lengths ...int) (p parts) {
	random := rand.NewChaCha8([32]byte{})
	for _, length := range lengths {
		part := make([]byte, length)
		_, _ = random.Read(part)
		p.each = append(p.each, part)
	}
	return p
}

func (p parts) Export(_ context.Context, _ segment.ID, w io.Writer) ([]byte, error) {
	for _, part := range p.each[:len(p.each)-1] {
		if _, err := w.Write(part); err != nil {
			return nil, err
		}
	}
	return p.each[len(p.each)-1], nil
}

func (p parts) plain() []byte { return slices.Concat(p.each...) }

func (p parts) encrypted(t testing.TB, name string) []byte {
	identity, err := age.ParseX25519Identity(testIdentity)
	if err != nil {
		t.Fatal(err)
	}
	var object bytes.Buffer
	c := content{name: name, key: newObjectKey(name), recipients: []age.Recipient{identity.Recipient()}}
	if _, err := c.write(context.Background(), p, &object); err != nil {
		t.Fatal(err)
	}
	return object.Bytes()
}

type inMemory struct {
	storedBytes
	data []byte
}

func (m inMemory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

func openInMemory(t testing.TB, tiers *Tiers, name string, data []byte) *openObject {
	return tiers.newOpenObject(t.Context(), manifest.Object{Tier: "none", Name: name, Size: int64(len(data)), Encrypted: true}, inMemory{data: data})
}

// readWhole gives the index's error first, as a query would meet it.
func readWhole(o *openObject, length int) ([]byte, error) {
	if _, err := o.Index(); err != nil {
		return nil, err
	}
	plain := make([]byte, length)
	_, err := o.ReadAt(plain, 0)
	return plain, err
}

func TestAnyRangeDecrypts(t *testing.T) {
	p := randomParts(1, plainChunkBytes, plainChunkBytes+1, 3*plainChunkBytes-1, 70, 300)
	plain, o := p.plain(), openInMemory(t, New(Options{Identity: testIdentity}), "gw/a", p.encrypted(t, "gw/a"))
	if index, err := o.Index(); err != nil || !bytes.Equal(index, p.each[5]) {
		t.Fatalf("the index is wrong; error: %v", err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		offset := random.IntN(len(plain))
		got := make([]byte, random.IntN(len(plain)-offset+1))
		if _, err := o.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, plain[offset:][:len(got)]) {
			t.Fatalf("%d bytes from %d are wrong; error: %v", len(got), offset, err)
		}
	}
	if _, err := o.ReadAt(make([]byte, 2), int64(len(plain)-1)); !errors.Is(err, io.EOF) {
		t.Errorf("a read past the end gave %v", err)
	}
}

func TestEveryChangedByteIsDamage(t *testing.T) {
	p, tiers := randomParts(40, 40, 30), New(Options{Identity: testIdentity})
	sound := p.encrypted(t, "gw/a")
	for at := range sound {
		changed := slices.Clone(sound)
		changed[at] ^= 1
		if _, err := readWhole(openInMemory(t, tiers, "gw/a", changed), 110); !errors.Is(err, pack.ErrDamaged) {
			t.Errorf("a change to byte %d of %d gave %v", at, len(sound), err)
		}
	}
}

func TestPartsCannotBeMoved(t *testing.T) {
	const stored = 40 + tagBytes
	p, tiers := randomParts(40, 40, 30), New(Options{Identity: testIdentity})
	sound, twin := p.encrypted(t, "gw/a"), p.encrypted(t, "gw/a")
	for name, test := range map[string]struct {
		data []byte
		want error
	}{
		"two parts swapped":           {slices.Concat(sound[stored:2*stored], sound[:stored], sound[2*stored:]), errTampered},
		"a part of another object":    {slices.Concat(twin[:stored], sound[stored:]), errTampered},
		"an object of another name":   {p.encrypted(t, "gw/b"), errTampered},
		"a part cut out":              {sound[stored:], errBadLayout},
		"a plain object in its stead": {slices.Concat(p.each[0], p.each[1], appendTrailer(slices.Clone(p.each[2]), plainVersion)), errNotEncrypted},
	} {
		if _, err := readWhole(openInMemory(t, tiers, "gw/a", test.data), 110); !errors.Is(err, test.want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// A repair reads the blocks of an object whose index is lost. Without the key it must not give them up.
func TestBlocksOutliveTheIndex(t *testing.T) {
	p := randomParts(40, 30)
	data := p.encrypted(t, "gw/a")
	data[40+tagBytes] ^= 1
	clear(data[len(data)-trailerBytes:])
	got := make([]byte, 40)
	if _, err := openInMemory(t, New(Options{Identity: testIdentity}), "gw/a", data).ReadAt(got, 0); err != nil || !bytes.Equal(got, p.each[0]) {
		t.Errorf("the block is wrong; error: %v", err)
	}
	if _, err := openInMemory(t, New(Options{}), "gw/a", data).ReadAt(got, 0); !errors.Is(err, fault.ErrNoKey) || fault.IsLoss(err) {
		t.Errorf("with no key the error is %v", err)
	}
}

// Whatever an object holds, all that is read from it is what was written.
func FuzzEncryptedObject(f *testing.F) {
	p, tiers := randomParts(40, 50, 30), New(Options{Identity: testIdentity})
	f.Add(p.encrypted(f, "gw/a"), uint8(10), uint8(60), false)
	f.Add(p.encrypted(f, "gw/a"), uint8(0), uint8(120), true)
	f.Fuzz(func(t *testing.T, data []byte, offset, length uint8, mendsChecksums bool) {
		if mendsChecksums {
			data = withSoundChecksums(data)
		}
		o := openInMemory(t, tiers, "gw/a", data)
		if index, err := o.Index(); err == nil && !bytes.Equal(index, p.each[2]) {
			t.Fatal("the index is wrong")
		}
		got := make([]byte, length)
		if _, err := o.ReadAt(got, int64(offset)); err == nil && length > 0 && !bytes.HasPrefix(p.plain()[offset:], got) {
			t.Fatal("the bytes are wrong")
		}
	})
}

// withSoundChecksums does what somebody who changes an object on purpose would do.
func withSoundChecksums(data []byte) []byte {
	const firstParts = 40 + 50 + 2*tagBytes
	const envelopeStart = firstParts + 30 + tagBytes
	end := len(data) - trailerBytes - footerBytes
	if end < envelopeStart {
		return data
	}
	tail := appendEnvelope(slices.Clone(data[firstParts:envelopeStart]), data[envelopeStart:end])
	return slices.Concat(data[:firstParts], appendTrailer(tail, encryptedVersion))
}

// Anybody who knows a recipient can make an envelope, so its content is not trusted either.
func FuzzObjectKey(f *testing.F) {
	key := newObjectKey("gw/a")
	key.addPart(5000)
	key.addPart(30)
	f.Add(key.marshal(), key.end().stored, int64(4000), int64(1010))
	f.Fuzz(func(t *testing.T, content []byte, size, offset, length int64) {
		key, err := parseObjectKey(content, "gw/a", size)
		if err != nil {
			return
		}
		at, ok := key.stored(segment.Extent{Offset: offset, Length: length})
		if ok && (at.Offset < 0 || at.Length < length || end(at) > size) {
			t.Fatalf("%d bytes from %d are stored at %v of %d", length, offset, at, size)
		}
	})
}
