package server

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/server/inlet"
	"edgelog/internal/server/reply"
	"edgelog/internal/source/unpack"
	"edgelog/internal/text/units"
)

func (s *Server) ingest(w http.ResponseWriter, r *http.Request) error {
	opts, err := s.ingestOptions(r)
	if err != nil {
		return err
	}
	contentType := mediaType(r)
	// Its boundaries and headers would be stored as records.
	if strings.HasPrefix(contentType, "multipart/") {
		return reply.Refuse(http.StatusUnsupportedMediaType, "send the file itself as the body, not in a form: curl --data-binary @FILE, not -F")
	}
	if format, isBinary := binaryFormatOf(r); isBinary {
		return s.shipping(viaIngest, func(c *shipment) (func(http.ResponseWriter) error, error) { return c.binary(format) })(w, r)
	}
	if opts.Format == "" && (contentType == "text/csv" || contentType == "text/tab-separated-values") {
		opts.Format = parse.CSV
	}
	body, err := inlet.Of(r).Stream(opts.Encoding)
	if err != nil {
		return err
	}
	opts.Encoding = "" // the body is UTF-8 now
	lines := io.Reader(body)
	// The commands send parts of files as identity, and count on their bytes and lines staying as they are.
	if r.Header.Get("Content-Encoding") != "identity" && (opts.Format == "" || opts.Format == parse.Auto || opts.Format == parse.JSON) {
		lines = unpack.SplitJSONStream(body)
	}
	result, err := s.store.Append(r.Context(), lines, opts)
	s.meters.intake[viaIngest].addStored(&result)
	s.meters.intake[viaIngest].addBody(body.Size, len(result.Refused)+result.Unlisted)
	if err != nil {
		return afterSome(result.Accepted, err)
	}
	return reply.JSON(w, &result)
}

func (s *Server) ingestOptions(r *http.Request) (api.Ingest, error) {
	opts := api.Ingest{IdempotencyKey: r.Header.Get(api.KeyHeader)}
	err := decode(r, api.IngestParams, &opts)
	if opts.Device == "" {
		opts.Device, opts.IsDeviceDefault = senderOf(r), true
	}
	if opts.Profiles = s.config.Load().ProfileSet(); opts.Profile != "" && opts.IdempotencyKey != "" {
		opts.IdempotencyKey += "\x00" + opts.Profile // read by another profile, the same bytes are other records
	}
	return opts, err
}

// senderOf is the device of records that name none.
func senderOf(r *http.Request) string {
	sender, _, _ := net.SplitHostPort(r.RemoteAddr)
	return cmp.Or(sender, "local")
}

func afterSome(stored int, err error) error {
	if stored == 0 {
		return err
	}
	return fmt.Errorf("%w (%s before that point were stored)", err, units.Count(stored, "record"))
}
