package cold

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxPeekBytes bounds what is read of a reply to find its first XML element.
const maxPeekBytes = 4 << 10

// A screen turns the replies that cannot be a bucket's into errors. minio-go takes any 404 for a missing object,
// any 403 for a missing right, and any well-formed page for an empty listing.
//
// What passes may still be foreign, since many replies have no body to judge. So an s3Bucket calls an object
// missing or deleted only on the word of a listing, which no proxy or portal makes up.
type screen struct{ next http.RoundTripper }

func (s screen) RoundTrip(request *http.Request) (*http.Response, error) {
	if isListing(request) {
		request = request.Clone(request.Context())
		request.Header.Set("Cache-Control", "no-cache")
	}
	reply, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	var wanted string
	switch {
	case reply.StatusCode >= http.StatusMultipleChoices:
		wanted = "Error"
	case isListing(request):
		wanted = "ListBucketResult"
	case request.Method != http.MethodGet: // some servers label these empty replies as HTML; an ETag or a listing confirms them
		return reply, nil
	case !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html"):
		return reply, nil
	}
	if wanted != "" && peekRootElement(reply) == wanted {
		return reply, nil
	}
	_ = reply.Body.Close() // only read
	return nil, foreignReply(fmt.Sprintf("status %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)))
}

func isListing(request *http.Request) bool { return request.URL.Query().Has("list-type") }

// peekRootElement names the first element of an XML body, or returns "". The body can still be read whole.
func peekRootElement(reply *http.Response) string {
	var peeked bytes.Buffer
	decoder := xml.NewDecoder(io.TeeReader(io.LimitReader(reply.Body, maxPeekBytes), &peeked))
	reply.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&peeked, reply.Body), reply.Body}
	for {
		token, err := decoder.Token()
		if err != nil {
			return ""
		}
		if element, ok := token.(xml.StartElement); ok {
			return element.Name.Local
		}
	}
}

func foreignReply(what string) error {
	return fmt.Errorf("the reply does not look like the bucket's (%s): check the endpoint, and whether a proxy or a sign-in page is in the way", what)
}
