package cold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A Source is the folder's side of an upload: see package compact/upload.
type Source interface {
	Homes() []manifest.Home
	Mark() uint32
	// Export writes each part that a query may fetch alone with one call of Write.
	Export(ctx context.Context, id segment.ID, w io.Writer) (index []byte, err error)
	Begin(ctx context.Context, id segment.ID, tier, name string) error
	Finish(ctx context.Context, id segment.ID, object manifest.Object) error
}

// An Uploader copies one gateway's segments to one tier.
type Uploader struct {
	Pacer *Pacer // if set, limits the rate

	source  Source
	tiers   *Tiers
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
	// A recovery key that was added should count even while there is nothing to upload.
	if home := HomeOf(tier.url, gateway); len(t.EncryptsTo(tier.url)) > 0 && len(t.keyring.of(home)) > 0 {
		if _, err := t.recipientsFor(ctx, tier, home); err != nil {
			return nil, err
		}
	}
	return &Uploader{source: source, tiers: t, tier: tier, gateway: gateway}, nil
}

// Upload copies a local segment, verifies the copy and records it. It takes up an interrupted
// upload under the name recorded then, so that one object results.
func (u *Uploader) Upload(ctx context.Context, seg *manifest.Segment) (manifest.Object, error) {
	c, err := u.place(ctx, seg)
	if err != nil {
		return manifest.Object{}, err
	}
	disk, err := u.tier.diskID(ctx)
	if err != nil {
		return manifest.Object{}, err
	}
	object := manifest.Object{Tier: u.tier.url, Name: c.name, Size: c.size, Index: int64(len(c.tail)), Disk: disk, Encrypted: c.key != nil}
	return object, u.source.Finish(ctx, seg.ID, object)
}

// place returns the content of a verified object that holds the segment.
func (u *Uploader) place(ctx context.Context, seg *manifest.Segment) (*content, error) {
	if begun := seg.Object; begun != nil && begun.Tier == u.tier.url {
		if c, err := u.resume(ctx, seg.ID, begun.Name); !errors.Is(err, errDiffers) { // else take a new name, since nothing is overwritten
			return c, err
		}
	}
	name, err := newName(gatewayOf(seg, u.gateway), u.source.Mark(), seg.Info)
	if err != nil {
		return nil, err
	}
	c, err := u.plan(ctx, seg.ID, name)
	if err != nil {
		return nil, err
	}
	if err := u.source.Begin(ctx, seg.ID, u.tier.url, name); err != nil {
		return nil, err
	}
	return c, u.send(ctx, c)
}

// plan describes a new object, with a new key if the tier is encrypted.
func (u *Uploader) plan(ctx context.Context, id segment.ID, name string) (c *content, err error) {
	c = &content{segment: id, name: name}
	if c.recipients, err = u.tiers.recipientsFor(ctx, u.tier, manifest.Object{Tier: u.tier.url, Name: name}.Home()); err != nil {
		return nil, err
	}
	if c.recipients != nil {
		c.key = newObjectKey(name)
	}
	return c, c.measure(ctx, u.source)
}

// resume finishes an upload under its recorded name. It fails with errDiffers if that holds something else.
func (u *Uploader) resume(ctx context.Context, id segment.ID, name string) (*content, error) {
	c, err := u.plan(ctx, id, name)
	if err != nil {
		return nil, err
	}
	switch err := u.verify(ctx, c); {
	case errors.Is(err, fs.ErrNotExist):
		// The cache may have parts of a lost object of this name, which had another key.
		if err := u.tiers.Uncache(manifest.Object{Tier: u.tier.url, Name: name}); err != nil {
			return nil, err
		}
		return c, u.send(ctx, c)
	case !errors.Is(err, errDiffers):
		return c, err
	}
	// The first attempt may have arrived, under its own key or from before the tier was encrypted.
	c, err = u.describeStored(ctx, id, name)
	if errors.Is(err, pack.ErrDamaged) || errors.Is(err, fault.ErrNoKey) {
		return nil, errDiffers
	} else if err != nil {
		return nil, err
	}
	if err := c.measure(ctx, u.source); err != nil {
		return nil, err
	}
	return c, u.verify(ctx, c)
}

// describeStored gives a content that is encrypted as the object of that name is, to compare the two. It is never sent.
func (u *Uploader) describeStored(ctx context.Context, id segment.ID, name string) (c *content, err error) {
	c, object := &content{segment: id, name: name}, manifest.Object{Tier: u.tier.url, Name: name}
	if object.Size, err = u.tier.bucket.Size(patiently(ctx), name); err != nil {
		return nil, err
	}
	tail, err := readTail(uncachedObject{patiently(ctx), u.tier.bucket, object}, object)
	if err != nil || !tail.isEncrypted() {
		return c, err
	}
	if c.key, err = u.tiers.readKey(ctx, tail, object); err != nil {
		return nil, err
	}
	c.envelope, _, err = readEnvelope(tail, object.Size)
	return c, err
}

func (u *Uploader) send(ctx context.Context, c *content) error {
	sendErr := u.put(ctx, c)
	if sendErr == nil {
		return u.verify(ctx, c)
	}
	// Perhaps only the reply was lost. A silent server is not worth a second wait.
	if errors.Is(sendErr, fault.ErrUnreachable) && !errors.Is(sendErr, errSilent) && u.verify(ctx, c) == nil {
		return nil
	}
	return sendErr
}

func (u *Uploader) put(ctx context.Context, c *content) error {
	body, pipe := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		_, err := c.write(ctx, u.source, pipe)
		pipe.CloseWithError(err)
		exported <- err
	}()
	err := u.tier.bucket.Put(ctx, c.name, u.Pacer.pace(ctx, body), c.size, c.sum)
	_ = body.Close()
	if exportErr := <-exported; exportErr != nil && !errors.Is(exportErr, io.ErrClosedPipe) {
		return exportErr
	}
	return err
}

// verify compares size and tail. The bucket checked the sum of all the bytes when it took them,
// so the uplink need not carry them back.
func (u *Uploader) verify(ctx context.Context, c *content) error {
	name := c.name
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
