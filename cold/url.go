package cold

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// A location is a parsed tier URL.
type location struct {
	scheme     string
	bucket     string
	path       string // of the folder, or the prefix within the bucket; it starts with a slash or is empty
	endpoint   string
	region     string
	addressing string
}

// Where a request names its bucket.
const (
	pathAddressing    = "path"    // host/bucket/key
	virtualAddressing = "virtual" // bucket.host/key
	domainAddressing  = "domain"  // host/key, where the host is the bucket's own domain
)

var (
	regionPattern = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

	errKeysInURL = errors.New("keys do not belong in it: remove the part before @, " +
		"and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
)

// ParseURL checks a tier's URL and returns the one spelling under which it is remembered.
func ParseURL(raw string) (canonical string, err error) {
	place, err := parseLocation(raw)
	if err != nil {
		return "", err
	}
	return place.String(), nil
}

// parseLocation never quotes the URL in an error, since a bad one may hold keys.
func parseLocation(raw string) (place location, err error) {
	scheme, rest, found := strings.Cut(raw, "://")
	switch scheme = strings.ToLower(scheme); {
	case found && scheme == "file":
		place, err = parseFolder(rest)
	case found && (scheme == "s3" || scheme == "oss"):
		place, err = parseBucket(scheme, rest)
	default:
		err = errors.New("write it as s3://BUCKET/PREFIX, oss://BUCKET/PREFIX?region=REGION or, for a folder, file:///FULL/PATH")
	}
	if err != nil {
		return location{}, fmt.Errorf("bad cold URL: %w", err)
	}
	return place, nil
}

func parseFolder(rest string) (location, error) {
	if !strings.HasPrefix(rest, "/") {
		return location{}, errors.New("a folder needs its full path, so three slashes: file:///mnt/usb/logs")
	}
	if strings.ContainsAny(rest, "?#") {
		return location{}, errors.New("a folder takes no settings; in its path write ? as %3F and # as %23")
	}
	folder, err := url.PathUnescape(rest)
	if err != nil {
		return location{}, errors.New("in a folder's path write % as %25")
	}
	if folder = path.Clean(folder); folder == "/" {
		return location{}, errors.New("name a folder below the root, such as file:///mnt/usb/logs")
	}
	return location{scheme: "file", path: folder}, nil
}

func parseBucket(scheme, rest string) (location, error) {
	// Before parsing, because a slash in a secret hides the user part from url.Parse.
	if strings.Contains(rest, "@") || strings.Contains(rest, "%40") {
		return location{}, errKeysInURL
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || parsed.Fragment != "" {
		return location{}, fmt.Errorf("write it as %s://BUCKET/PREFIX, with %% as %%25 and # as %%23", scheme)
	}
	if parsed.Port() != "" {
		return location{}, fmt.Errorf("the bucket comes first and the server last: %s://BUCKET/PREFIX?endpoint=http://HOST:PORT", scheme)
	}
	if err := s3utils.CheckValidBucketName(parsed.Host); err != nil {
		return location{}, fmt.Errorf("%w; write it as %s://BUCKET/PREFIX", err, scheme)
	}
	place := location{scheme: scheme, bucket: parsed.Host, path: strings.TrimSuffix(path.Clean("/"+parsed.Path), "/")}
	if err := place.applySettings(parsed.RawQuery); err != nil {
		return location{}, err
	}
	return place, nil
}

func (l *location) settings() map[string]*string {
	return map[string]*string{"endpoint": &l.endpoint, "region": &l.region, "addressing": &l.addressing}
}

func (l *location) applySettings(query string) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("write its settings as ?NAME=VALUE&NAME=VALUE")
	}
	for name, given := range values {
		setting, known := l.settings()[name]
		if !known {
			return fmt.Errorf("unknown setting %q; there are endpoint, region and addressing, "+
				"and keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", name)
		}
		if len(given) != 1 || given[0] == "" {
			return fmt.Errorf("give %s one value", name)
		}
		*setting = given[0]
	}
	switch {
	case !regionPattern.MatchString(l.region):
		return errors.New("a region is a name such as eu-west-1; join settings with &")
	case !slices.Contains([]string{"", pathAddressing, virtualAddressing, domainAddressing}, l.addressing):
		return errors.New("addressing is path, virtual or domain")
	case l.endpoint != "":
		l.endpoint, err = parseEndpoint(l.endpoint)
		return err
	case l.addressing == domainAddressing:
		return errors.New("addressing=domain needs the bucket's domain: add &endpoint=https://DOMAIN")
	case l.scheme == "oss" && l.region == "":
		return errors.New("OSS needs a region: add ?region=cn-hangzhou, or whichever the bucket is in")
	}
	return nil
}

func parseEndpoint(raw string) (string, error) {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Hostname() == "" || strings.ContainsAny(parsed.Host, "%&+;") || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", errors.New("write the endpoint as http://HOST:PORT or https://HOST")
	}
	if strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", errors.New("the endpoint ends after its host and port; join settings with &")
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host), nil
}

func (l location) String() string {
	text := l.scheme + "://" + l.bucket + (&url.URL{Path: l.path}).EscapedPath()
	var settings []string
	for _, name := range []string{"endpoint", "region", "addressing"} {
		if value := *l.settings()[name]; value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	if len(settings) == 0 {
		return text
	}
	return text + "?" + strings.Join(settings, "&")
}

// server is the URL that a bucket's requests go to.
func (l location) server() string {
	if l.scheme == "oss" {
		return cmp.Or(l.endpoint, "https://oss-"+strings.TrimPrefix(l.region, "oss-")+".aliyuncs.com")
	}
	return cmp.Or(l.endpoint, "https://s3.amazonaws.com")
}

// IsFolder reports whether a URL names a folder, rather than a bucket.
func IsFolder(url string) bool {
	place, err := parseLocation(url)
	return err == nil && place.scheme == "file"
}
