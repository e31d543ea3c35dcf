package cold

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"edgelog/internal/bug"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// A Source is the folder's side of an upload: see package compact/upload.
type Source interface {
	Homes() []manifest.Home
	Mark() uint32
	Export(ctx context.Context, id segment.ID, w io.Writer) (index []byte, err error)
	Begin(ctx context.Context, id segment.ID, tier, name string) error
	Finish(ctx context.Context, id segment.ID, object manifest.Object) error
}

// An Uploader copies one gateway's segments to one tier.
type Uploader struct {
	Pacer *Pacer // if set, limits the rate

	source  Source
	tier    *tier
	gateway string
}

var errDiffers = errors.New("the tier holds other bytes than were sent")

// Uploader makes sure that the tier can be reached, so that a mistyped URL is never recorded.
// A folder is made a tier only if source has never used it: later, its absence is a missing disk.
func (t *Tiers) Uploader(ctx context.Context, source Source, url, gateway string) (*Uploader, error) {
	tier, err := t.tier(url)
	if err != nil {
		return nil, err
	}
	used := slices.ContainsFunc(source.Homes(), func(home manifest.Home) bool { return home.Tier == tier.url })
	if tier.folder != nil && !used {
		if err := tier.folder.create(ctx); err != nil {
			return nil, err
		}
	}
	if err := tier.bucket.Probe(ctx, HomeOf(url, gateway).Prefix); err != nil {
		return nil, err
	}
	return &Uploader{source: source, tier: tier, gateway: gateway}, nil
}

// Upload copies a local segment, verifies the copy and records it. It takes up an interrupted
// upload under the name recorded then, so that one object results.
func (u *Uploader) Upload(ctx context.Context, seg *manifest.Segment) (manifest.Object, error) {
	content, err := u.measure(ctx, seg.ID)
	if err != nil {
		return manifest.Object{}, err
	}
	name, err := u.place(ctx, seg, content)
	if err != nil {
		return manifest.Object{}, err
	}
	disk, err := u.tier.diskID(ctx)
	if err != nil {
		return manifest.Object{}, err
	}
	object := manifest.Object{Tier: u.tier.url, Name: name, Size: content.size, Index: int64(len(content.tail)), Disk: disk}
	return object, u.source.Finish(ctx, seg.ID, object)
}

// A content describes the object that a segment becomes.
type content struct {
	segment segment.ID
	size    int64
	sum     []byte // MD5
	tail    []byte // the index and the trailer
}

// measure exports the segment to nowhere. A PUT needs its size and sum first, and reading twice
// is cheaper than 16 MiB of memory or of flash writes.
func (u *Uploader) measure(ctx context.Context, id segment.ID) (content, error) {
	hash, size := md5.New(), new(byteCounter)
	tail, err := u.write(ctx, id, io.MultiWriter(hash, size))
	if err != nil {
		return content{}, err
	}
	if *size > maxObjectBytes {
		return content{}, fmt.Errorf("segment %s makes an object of %d bytes, and the limit is %d", id, *size, maxObjectBytes)
	}
	return content{segment: id, size: int64(*size), sum: hash.Sum(nil), tail: tail}, nil
}

func (u *Uploader) write(ctx context.Context, id segment.ID, w io.Writer) (tail []byte, err error) {
	defer bug.Catch(&err)
	index, err := u.source.Export(ctx, id, w)
	if err != nil {
		return nil, err
	}
	tail = appendTrailer(slices.Clip(index))
	_, err = w.Write(tail)
	return tail, err
}

// place returns the name of a verified object with the content.
func (u *Uploader) place(ctx context.Context, seg *manifest.Segment, c content) (string, error) {
	if begun := seg.Object; begun != nil && begun.Tier == u.tier.url {
		switch err := u.verify(ctx, begun.Name, c); {
		case errors.Is(err, fs.ErrNotExist):
			return begun.Name, u.send(ctx, begun.Name, c)
		case !errors.Is(err, errDiffers): // else take a new name, since nothing is overwritten
			return begun.Name, err
		}
	}
	name, err := newName(gatewayOf(seg, u.gateway), u.source.Mark(), seg.Info)
	if err != nil {
		return "", err
	}
	if err := u.source.Begin(ctx, seg.ID, u.tier.url, name); err != nil {
		return "", err
	}
	return name, u.send(ctx, name, c)
}

func (u *Uploader) send(ctx context.Context, name string, c content) error {
	sendErr := u.put(ctx, name, c)
	if sendErr == nil {
		return u.verify(ctx, name, c)
	}
	// Perhaps only the reply was lost. A silent server is not worth a second wait.
	if errors.Is(sendErr, fault.ErrUnreachable) && !errors.Is(sendErr, errSilent) && u.verify(ctx, name, c) == nil {
		return nil
	}
	return sendErr
}

func (u *Uploader) put(ctx context.Context, name string, c content) error {
	body, pipe := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		_, err := u.write(ctx, c.segment, pipe)
		pipe.CloseWithError(err)
		exported <- err
	}()
	err := u.tier.bucket.Put(ctx, name, u.Pacer.pace(ctx, body), c.size, c.sum)
	_ = body.Close()
	if exportErr := <-exported; exportErr != nil && !errors.Is(exportErr, io.ErrClosedPipe) {
		return exportErr
	}
	return err
}

// verify compares size and tail. The bucket checked the sum of all the bytes when it took them,
// so the uplink need not carry them back.
func (u *Uploader) verify(ctx context.Context, name string, c content) error {
	size, err := u.tier.bucket.Size(patiently(ctx), name)
	if err != nil {
		return err
	}
	if size != c.size {
		return fmt.Errorf("object %s: %w: it has %d bytes, and %d were sent", name, errDiffers, size, c.size)
	}
	tail := make([]byte, len(c.tail))
	if _, err := u.tier.bucket.Read(patiently(ctx), name, size, tail, size-int64(len(tail))); err != nil {
		return err
	}
	if !bytes.Equal(tail, c.tail) {
		return fmt.Errorf("object %s: %w", name, errDiffers)
	}
	return nil
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
