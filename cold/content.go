package cold

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"io"
	"slices"

	"filippo.io/age"

	"edgelog/internal/bug"
	"edgelog/internal/storage/segment"
)

// A content describes the object that a segment becomes.
type content struct {
	segment segment.ID
	name    string

	key        *objectKey // nil for a plain object
	recipients []age.Recipient
	envelope   []byte // made by the first write, so that the second gives the same bytes

	// Set by measure.
	size int64
	sum  []byte // MD5
	tail []byte // from the index on
}

// measure exports the segment to nowhere. A PUT needs its size and sum first, and reading twice
// is cheaper than 16 MiB of memory or of flash writes.
func (c *content) measure(ctx context.Context, source Source) (err error) {
	hash, size := md5.New(), new(byteCounter)
	if c.tail, err = c.write(ctx, source, io.MultiWriter(hash, size)); err != nil {
		return err
	}
	c.size, c.sum = int64(*size), hash.Sum(nil)
	plainBytes := c.size
	if c.key != nil {
		plainBytes = c.key.end().plain
	}
	if plainBytes > maxObjectBytes {
		return fmt.Errorf("segment %s makes an object of %d bytes, and the limit is %d", c.segment, plainBytes, maxObjectBytes)
	}
	return nil
}

func (c *content) write(ctx context.Context, source Source, w io.Writer) (tail []byte, err error) {
	defer bug.Catch(&err)
	if c.key == nil {
		tail, err = c.writePlain(ctx, source, w)
	} else {
		tail, err = c.writeEncrypted(ctx, source, w)
	}
	if err != nil {
		return nil, err
	}
	_, err = w.Write(tail)
	return tail, err
}

// writePlain writes the body, and returns the tail.
func (c *content) writePlain(ctx context.Context, source Source, w io.Writer) (tail []byte, err error) {
	index, err := source.Export(ctx, c.segment, w)
	return appendTrailer(slices.Clip(index), plainVersion), err
}

// writeEncrypted does likewise. The index is the last part.
func (c *content) writeEncrypted(ctx context.Context, source Source, w io.Writer) (tail []byte, err error) {
	parts := newPartWriter(c.key, w)
	index, err := source.Export(ctx, c.segment, parts)
	if err != nil {
		return nil, err
	}
	var encryptedIndex bytes.Buffer
	parts.to = &encryptedIndex
	if _, err := parts.Write(index); err != nil {
		return nil, err
	}
	c.key = parts.key
	if c.envelope == nil {
		if c.envelope, err = newEnvelope(c.key.marshal(), c.recipients); err != nil {
			return nil, err
		}
	}
	return appendTrailer(appendEnvelope(encryptedIndex.Bytes(), c.envelope), encryptedVersion), nil
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
