package server

import (
	"net/http"
	"slices"

	"edgelog/internal/parse"
	"edgelog/internal/server/inlet"
	"edgelog/internal/server/reply"
	"edgelog/internal/source/transcode"
)

// binaryFormatOf says whether a body for /api/v1/ingest is CBOR or MessagePack.
func binaryFormatOf(r *http.Request) (transcode.Format, bool) {
	switch mediaType(r) {
	case "application/cbor", "application/cbor-seq":
		return transcode.CBOR, true
	case "application/msgpack", "application/x-msgpack", "application/vnd.msgpack":
		return transcode.MessagePack, true
	}
	isFluent := r.Header.Get("Content-Encoding") == "" && slices.ContainsFunc(transcode.FluentStarts, inlet.Of(r).StartsWith)
	return transcode.MessagePack, isFluent
}

// binary decodes such a body, and answers as /api/v1/ingest does for text.
func (c *shipment) binary(format transcode.Format) (func(http.ResponseWriter) error, error) {
	if err := c.readAll(false); err != nil {
		return nil, err
	}
	return func(w http.ResponseWriter) error {
		c.total.Refused, c.total.Unlisted = append([]parse.Refusal{}, c.Reasons...), c.Refused-len(c.Reasons)
		return reply.JSON(w, &c.total)
	}, c.Binary(format, c.whole)
}
