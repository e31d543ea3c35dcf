package cold

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"edgelog/internal/storage/fault"
)

// An action is what a request needs the right to do, as policies name it.
type action string

const (
	listAction   action = "s3:ListBucket"
	getAction    action = "s3:GetObject"
	putAction    action = "s3:PutObject"
	deleteAction action = "s3:DeleteObject"
)

var ossActions = map[action]action{
	listAction: "oss:ListObjects", getAction: "oss:GetObject", putAction: "oss:PutObject", deleteAction: "oss:DeleteObject",
}

// explain sorts a failure into those of one object and those of the tier, and names the remedy.
// It never calls an object missing: only find does.
func (b *s3Bucket) explain(ctx context.Context, tried action, name string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var reply minio.ErrorResponse
	if !errors.As(err, &reply) {
		if request := new(url.Error); errors.As(err, &request) {
			err = request.Err // without the request's long URL
		}
		if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
			err = fmt.Errorf("%w; is this machine's clock right?", err)
		} else if errors.Is(err, http.ErrSchemeMismatch) {
			err = fmt.Errorf("%w; write the endpoint with http://", err)
		} else if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
			err = fmt.Errorf("%w; install the server's CA, or name its file in SSL_CERT_FILE", err)
		} else if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) {
			err = fmt.Errorf("%w; check that the server runs, and the endpoint's port", err)
		}
		return unreachable(b.url, err)
	}
	said := b.hideKeys(fmt.Sprintf("%s (%s)", strings.Join(strings.Fields(reply.Message), " "), reply.Code))
	switch reply.Code {
	case "NoSuchKey":
		said = foreignReply("it says that " + name + " does not exist, though the bucket lists it").Error()
	case "InvalidObjectState":
		return fmt.Errorf("object %s is %w: restore it in %s to read it", name, errArchived, b.url)
	case "InvalidRange", "BadDigest", "InvalidDigest":
		return fmt.Errorf("object %s: %s", name, said)
	case "NoSuchBucket":
		said = fmt.Sprintf("the bucket %q does not exist: create it, or correct the URL", b.bucket)
	case "RequestTimeTooSkewed":
		said = "the clocks of this machine and the server are too far apart" + b.skew() + ": set the wrong one"
	case "InvalidStorageClass":
		said += "; correct storage_class"
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
		said += "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case "AccessDenied":
		if b.place.scheme == "oss" {
			tried = ossActions[tried]
		}
		gateway := name[:strings.IndexByte(name, '/')+1]
		said += fmt.Sprintf("; allow the keys %s on %s/%s*", tried, b.place.bucket, b.prefix+gateway)
		return missingRight{tier: b.url, said: said}
	case "PublicEndpointForbidden":
		said += "; this account must use a domain of the bucket's own: bind one, and put endpoint=https://DOMAIN&addressing=domain in the URL"
	case "PermanentRedirect", "AuthorizationHeaderMalformed", "InvalidRegion":
		said += "; set region=" + cmp.Or(reply.Region, "REGION") + " in the URL"
	}
	return unreachable(b.url, errors.New(said))
}

// A missingRight keeps a whole tier from use, so it counts as unreachable, though the server did answer.
type missingRight struct{ tier, said string }

func (e missingRight) Error() string { return "the keys lack a right in " + e.tier + ": " + e.said }
func (missingRight) Unwrap() error   { return fault.ErrUnreachable }

func (b *s3Bucket) skew() string {
	ahead, way := time.Duration(b.link.ahead.Load()).Round(time.Minute), "ahead"
	if ahead == 0 {
		return " (clock skew)"
	} else if ahead < 0 {
		way = "behind"
	}
	return fmt.Sprintf(" (clock skew: the server is %s %s)", strings.TrimSuffix(ahead.Abs().String(), "0s"), way)
}

// hideKeys is for servers that quote the request in their errors.
func (b *s3Bucket) hideKeys(text string) string {
	for _, key := range []string{b.keys.Token, b.keys.Secret, b.keys.ID} {
		if key != "" {
			text = strings.ReplaceAll(text, key, "***")
		}
	}
	return text
}
