package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/units"
	"edgelog/internal/unpack"
	"edgelog/store"
)

const (
	maxBodyBytes = 64 << 20 // unpacked

	// Together these bound the memory of zstd bodies. No level up to 19 needs a larger window.
	zstdWindow   = 8 << 20
	zstdDecoders = 2
	zstdWait     = 5 * time.Second

	// Past either of these, a command that holds the folder starts to merge what it takes in.
	mergeAfterRecords = 200_000
	mergeAfterTime    = time.Minute
)

var errTooLarge = refuse(http.StatusRequestEntityTooLarge,
	"the body is over %d MiB unpacked: send it in parts, or use 'edgelog ingest --server'", maxBodyBytes>>20)

func (s *Server) ingest(w http.ResponseWriter, r *http.Request) error {
	opts := api.Ingest{IdempotencyKey: r.Header.Get(api.KeyHeader)}
	if err := decode(r, api.IngestParams, &opts); err != nil {
		return err
	}
	if opts.Device == "" {
		opts.Device = senderOf(r)
	}
	// Its boundaries and headers would be stored as records.
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/") {
		return refuse(http.StatusUnsupportedMediaType, "send the file itself as the body, not in a form: curl --data-binary @FILE, not -F")
	}
	if r.ContentLength > maxBodyBytes {
		return errTooLarge
	}
	packing, body, err := packingOf(r, &patientBody{r.Body, http.NewResponseController(w)})
	if err != nil {
		return err
	}
	if packing == unpack.Zstd {
		select {
		case s.zstdSlots <- struct{}{}:
			defer func() { <-s.zstdSlots }()
		case <-time.After(zstdWait):
			return store.ErrBusy
		}
	}
	if body, err = unpack.Reader(body, packing, zstdWindow); err != nil {
		return badBody(err)
	}
	result, err := s.store.Append(r.Context(), &limitedBody{body, maxBodyBytes}, opts)
	if err != nil && result.Accepted > 0 {
		return fmt.Errorf("%w (%s before that point were stored)", err, units.Count(result.Accepted, "record"))
	}
	if err != nil {
		return err
	}
	if !s.serving && (s.ingested.Add(int64(result.Accepted)) > mergeAfterRecords || time.Since(s.opened) > mergeAfterTime) {
		s.startBackground()
	}
	return reply(w, &result)
}

// senderOf is the device of records that name none.
func senderOf(r *http.Request) string {
	sender, _, _ := net.SplitHostPort(r.RemoteAddr)
	return cmp.Or(sender, "local")
}

// packingOf believes Content-Encoding. Without one it looks at the body, as ingest does with a file.
func packingOf(r *http.Request, body io.Reader) (unpack.Packing, io.Reader, error) {
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "":
		packing, body, err := unpack.Sniff(body)
		return packing, body, badBody(err)
	case "identity":
		return unpack.Plain, body, nil
	case "gzip", "x-gzip":
		return unpack.Gzip, body, nil
	case "zstd":
		return unpack.Zstd, body, nil
	default:
		return 0, nil, refuse(http.StatusUnsupportedMediaType, "cannot unpack Content-Encoding %q: use gzip or zstd", encoding)
	}
}

// A patientBody waits as long as bytes keep coming.
type patientBody struct {
	body       io.Reader
	connection *http.ResponseController
}

func (b *patientBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(stallTimeout))
	return b.body.Read(p)
}

// A limitedBody fails past its limit, and blames every failure on the sender.
type limitedBody struct {
	body io.Reader
	left int
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if n > b.left {
		n, err = b.left, errTooLarge
	}
	b.left -= n
	return n, badBody(err)
}

func badBody(err error) error {
	switch {
	case err == nil, err == io.EOF, err == errTooLarge:
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "no part of the body came for %v", stallTimeout)
	case errors.Is(err, unpack.ErrWindow):
		return refuse(http.StatusBadRequest, "the body's zstd window is over %d MiB: use level 19 or lower, without --long", zstdWindow>>20)
	}
	return refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}
