package cold

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

var (
	errNoKeys   = errors.New("no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the tier's keys_file")
	errArchived = errors.New("archived")
)

// An s3Bucket is a prefix of a bucket in S3, OSS or a server like them.
type s3Bucket struct {
	client minio.Core // unlike minio.Client, it neither buffers a PUT nor delays a GET
	url    string
	place  location
	bucket string
	prefix string // ends in a slash, or is empty
	keys   Keys
	class  string
	link   *link
}

func newS3Bucket(place location, access Access, link *link) (*s3Bucket, error) {
	keys := access.Keys
	if keys.ID == "" || keys.Secret == "" {
		return nil, errNoKeys
	}
	server, err := url.Parse(place.server())
	if err != nil {
		return nil, err
	}
	bucket, host, lookup := address(place, server)
	client, err := minio.NewCore(host, &minio.Options{
		Creds:        credentials.NewStaticV4(keys.ID, keys.Secret, keys.Token),
		Secure:       server.Scheme == "https",
		Transport:    screen{link},
		Region:       cmp.Or(place.region, s3utils.GetRegionFromURL(*server), "us-east-1"), // or it asks the server
		BucketLookup: lookup,
		MaxRetries:   1, // one attempt: the callers know how long they can wait
	})
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(place.path+"/", "/")
	return &s3Bucket{client: *client, url: place.String(), place: place, bucket: bucket, prefix: prefix, keys: keys, class: access.StorageClass, link: link}, nil
}

// address says how minio-go is to name the bucket in requests.
func address(place location, server *url.URL) (bucket, host string, lookup minio.BucketLookupType) {
	hasDomain := net.ParseIP(server.Hostname()) == nil && server.Hostname() != "localhost"
	switch {
	case place.addressing == domainAddressing:
		// minio-go has no such style, but joins these two into the same host.
		bucket, host, _ = strings.Cut(server.Host, ".")
		return bucket, host, minio.BucketLookupDNS
	case place.addressing == pathAddressing:
		return place.bucket, server.Host, minio.BucketLookupPath
	case place.addressing == virtualAddressing, place.scheme == "oss" && hasDomain:
		return place.bucket, server.Host, minio.BucketLookupDNS
	}
	return place.bucket, server.Host, minio.BucketLookupAuto
}

// first returns the first object whose name starts with prefix. Its Key is "" if there is none.
func (b *s3Bucket) first(ctx context.Context, prefix string) (minio.ObjectInfo, error) {
	for object := range b.client.ListObjectsIter(ctx, b.bucket, minio.ListObjectsOptions{Prefix: b.prefix + prefix, MaxKeys: 1}) {
		return object, b.explain(ctx, listAction, prefix, object.Err)
	}
	return minio.ObjectInfo{}, context.Cause(ctx) // a cancelled listing just ends
}

// find lists one object. The reply to a HEAD has no body, so it could be anyone's.
func (b *s3Bucket) find(ctx context.Context, name string) (minio.ObjectInfo, error) {
	object, err := b.first(ctx, name)
	if err == nil && object.Key != b.prefix+name {
		err = fmt.Errorf("object %s in %s: %w", name, b.url, fs.ErrNotExist)
	}
	return object, err
}

func (b *s3Bucket) Probe(ctx context.Context, prefix string) error {
	_, err := b.first(ctx, prefix)
	return err
}

func (b *s3Bucket) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	ctx = patiently(ctx)
	reply, err := b.client.PutObject(ctx, b.bucket, b.prefix+name, body, size, base64.StdEncoding.EncodeToString(sum), "",
		minio.PutObjectOptions{StorageClass: b.class, DisableContentSha256: true}) // or the body is aws-chunked, which OSS rejects
	if err != nil {
		return b.explain(ctx, putAction, name, err)
	}
	if sameETag(reply.ETag, hex.EncodeToString(sum)) {
		return nil
	}
	// A bucket that encrypts makes up other ETags, and then its listing has the same one.
	stored, err := b.find(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (stored.Size != size || !sameETag(stored.ETag, reply.ETag)) {
		return unreachable(b.url, foreignReply("it accepted "+name+", which the bucket does not list"))
	}
	return err
}

func sameETag(a, b string) bool { return strings.EqualFold(strings.Trim(a, `"`), strings.Trim(b, `"`)) }

func (b *s3Bucket) Size(ctx context.Context, name string) (int64, error) {
	object, err := b.find(ctx, name)
	return object.Size, err
}

func (b *s3Bucket) Read(ctx context.Context, name string, size int64, p []byte, offset int64) (downloaded int64, err error) {
	last := offset + int64(len(p)) - 1
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, last); err != nil {
		return 0, err
	}
	body, info, header, err := b.client.GetObject(ctx, b.bucket, b.prefix+name, options)
	if err != nil {
		return 0, b.explainRead(ctx, name, err)
	}
	defer func() { _ = body.Close() }()

	sent, wholeSize := header.Get("Content-Range"), info.Size
	if _, total, isRange := strings.Cut(sent, "/"); isRange {
		wholeSize, _ = strconv.ParseInt(total, 10, 64) // if it is no number, it is not the size
	}
	if wholeSize != size { // the object was replaced, or these are not its bytes
		listed, err := b.find(ctx, name)
		if err != nil {
			return 0, err
		}
		if listed.Size != wholeSize {
			return 0, unreachable(b.url, foreignReply(fmt.Sprintf("%d bytes for an object of %d", wholeSize, listed.Size)))
		}
	}
	switch {
	case strings.HasPrefix(sent, fmt.Sprintf("bytes %d-%d/", offset, last)):
	case sent == "" && info.Size > last: // the server ignored the range and sends the whole object
		if downloaded, err = io.CopyN(io.Discard, body, offset); err != nil {
			return downloaded, b.explain(ctx, getAction, name, err)
		}
	default:
		return 0, fmt.Errorf("object %s: asked for bytes %d-%d and got %s", name, offset, last,
			cmp.Or(sent, fmt.Sprintf("%d bytes in all", info.Size)))
	}
	n, err := io.ReadFull(body, p)
	return downloaded + int64(n), b.explain(ctx, getAction, name, err)
}

// explainRead lets a listing decide whether the object is missing. To keys that may not list the whole bucket,
// S3 says AccessDenied in place of NoSuchKey.
func (b *s3Bucket) explainRead(ctx context.Context, name string, err error) error {
	if code := minio.ToErrorResponse(err).Code; code == "NoSuchKey" || code == "AccessDenied" {
		if _, err := b.find(ctx, name); err != nil {
			return err
		}
	}
	return b.explain(ctx, getAction, name, err)
}

func (b *s3Bucket) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	options := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}
	for object := range b.client.ListObjectsIter(patiently(ctx), b.bucket, options) {
		if object.Err != nil {
			return b.explain(ctx, listAction, prefix, object.Err)
		}
		visit(strings.TrimPrefix(object.Key, b.prefix), object.Size, object.LastModified)
	}
	return ctx.Err() // a cancelled listing just ends
}

// Delete lists the object afterwards, since the reply to a DELETE has no body.
func (b *s3Bucket) Delete(ctx context.Context, name string) error {
	ctx = patiently(ctx)
	err := b.client.RemoveObject(ctx, b.bucket, b.prefix+name, minio.RemoveObjectOptions{})
	if err != nil && minio.ToErrorResponse(err).Code != "NoSuchKey" {
		return b.explain(ctx, deleteAction, name, err)
	}
	_, err = b.find(ctx, name)
	switch {
	case err == nil:
		return unreachable(b.url, foreignReply("it says that "+name+" is deleted, which the bucket still lists"))
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}
