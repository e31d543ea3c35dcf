package cold

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/uplink"
)

// A counter adds to one tier's traffic.
type counter func(manifest.Traffic)

func (m *meter) counter(tier string) counter {
	return func(traffic manifest.Traffic) {
		if m.countTraffic != nil {
			traffic.Tier = tier
			m.countTraffic(traffic)
		}
	}
}

// countBytes gives a tier connections of its own and counts what crosses them. A carrier bills headers,
// TLS handshakes and failed tries too, and for a small object they are most of the bytes.
func countBytes(template *http.Transport, count counter) *http.Transport {
	transport := template.Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := template.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return uplink.Count(conn, func(sent, received int) {
			count(manifest.Traffic{Uploaded: int64(sent), Downloaded: int64(received)})
		}), nil
	}
	return transport
}

// requestTraffic is one request, of the kind that a provider bills it as.
func requestTraffic(request *http.Request) manifest.Traffic {
	switch {
	case request.Method == http.MethodPut:
		return manifest.Traffic{Puts: 1}
	case request.Method == http.MethodDelete:
		return manifest.Traffic{Deletes: 1}
	case isListing(request):
		return manifest.Traffic{Lists: 1}
	}
	return manifest.Traffic{Gets: 1}
}

// A countedFolder counts a folder's calls as a bucket's requests, and the bytes of the objects that it stores.
type countedFolder struct {
	folder backend
	count  counter
}

func (f countedFolder) Probe(ctx context.Context, prefix string) error {
	f.count(manifest.Traffic{Lists: 1})
	return f.folder.Probe(ctx, prefix)
}

func (f countedFolder) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	f.count(manifest.Traffic{Puts: 1})
	err := f.folder.Put(ctx, name, body, size, sum)
	if err == nil {
		f.count(manifest.Traffic{Uploaded: size})
	}
	return err
}

func (f countedFolder) Size(ctx context.Context, name string) (int64, error) {
	f.count(manifest.Traffic{Gets: 1})
	return f.folder.Size(ctx, name)
}

func (f countedFolder) Read(ctx context.Context, name string, size int64, p []byte, offset int64) (int64, error) {
	f.count(manifest.Traffic{Gets: 1})
	return f.folder.Read(ctx, name, size, p, offset)
}

func (f countedFolder) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	f.count(manifest.Traffic{Lists: 1})
	return f.folder.List(ctx, prefix, visit)
}

func (f countedFolder) Delete(ctx context.Context, name string) error {
	f.count(manifest.Traffic{Deletes: 1})
	return f.folder.Delete(ctx, name)
}
