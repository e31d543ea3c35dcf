package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/server/inlet"
	"edgelog/internal/server/reply"
	"edgelog/internal/source/wire"
	"edgelog/internal/storage/ingest"
	"edgelog/store"
)

// A shipment is one request from a shipper.
type shipment struct {
	*Server
	*wire.Decoder
	r       *http.Request
	body    *inlet.Body
	options api.Ingest
	meter   *intakeMeter

	whole    []byte             // the body or its start, if it is held
	receipts []store.Receipt    // one for each batch
	total    store.AppendResult // the counts of all batches

	retryKey  string
	retryRule ingest.RetryRule
}

// shipping makes a route of a format, which decodes the shipment and gives what to answer once it is on flash.
func (s *Server) shipping(via protocol, format func(*shipment) (answer func(http.ResponseWriter) error, err error)) route {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		c := &shipment{Server: s, r: r, meter: &s.meters.intake[via]}
		if c.options, err = s.ingestOptions(r); err != nil {
			return err
		}
		c.Decoder = wire.NewDecoder(c.options.Keys, c.write)
		answer, err := format(c)
		if c.body != nil {
			c.meter.addBody(c.body.Size, c.Refused)
		}
		c.release()
		for _, receipt := range c.receipts {
			if failure := receipt.Sync(); failure != nil {
				return forShipper(failure)
			}
		}
		if err != nil {
			return afterSome(c.total.Accepted, forShipper(err))
		}
		return answer(w)
	}
}

// forShipper gives a failure the status on which shippers do the right thing. Most drop a batch on 408.
func forShipper(err error) error {
	switch {
	case errors.Is(err, wire.ErrMalformed):
		return reply.Invalid(err)
	case errors.Is(err, wire.ErrTooLarge):
		return reply.Refuse(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, inlet.ErrSilent), reply.StatusOf(err) == http.StatusInternalServerError:
		return reply.Refuse(http.StatusServiceUnavailable, "%v", err)
	}
	return err
}

// read holds the body, which decodes fastest, or its start if it is too long for that.
func (c *shipment) read(isText bool) (err error) {
	upload := inlet.Of(c.r)
	limit := upload.WholeLimit()
	if c.body, err = upload.ForDecoder(isText); err == nil {
		c.whole, err = upload.Hold(c.body, limit)
	}
	if len(c.whole) > limit {
		c.Rest = c.body
	}
	return err
}

// readAll holds the body, and refuses one that is too long for that.
func (c *shipment) readAll(isText bool) (err error) {
	upload := inlet.Of(c.r)
	if c.body, err = upload.ForDecoder(isText); err == nil {
		c.whole, err = upload.HoldAll(c.body, upload.WholeLimit())
	}
	return err
}

// write is the decoder's sink.
func (c *shipment) write(messages []parse.Message, full bool) ([]parse.Refusal, error) {
	if len(c.receipts) == 0 {
		c.chooseRetryRule(messages, full)
	}
	// With its number in the key, a batch is stored even if it equals an earlier one of the same request.
	batch := store.Batch{Options: c.options.Options, Stream: c.options.Stream, Messages: messages, IDs: c.IDs(),
		Key: fmt.Sprint(c.retryKey, " ", len(c.receipts)), Retry: c.retryRule}
	receipt, err := c.store.Write(c.r.Context(), batch)
	for errors.Is(err, store.ErrBusy) && len(c.receipts) > 0 { // 429 says that nothing was stored
		receipt, err = c.store.Write(c.r.Context(), batch)
	}
	if err != nil {
		return nil, err
	}
	c.NoteConflicts(receipt.Conflicts)
	result := receipt.AppendResult
	receipt.AppendResult, receipt.Conflicts = store.AppendResult{}, nil
	c.receipts = append(c.receipts, receipt)
	c.total.Accepted += result.Accepted
	c.total.Duplicates += result.Duplicates
	c.total.Dropped += result.Dropped
	c.total.Unparsed += result.Unparsed
	c.total.Unstamped += result.Unstamped
	c.meter.addStored(&result)
	return result.Refused, nil
}

// chooseRetryRule decides, from its first batch, how a request is recognised if it comes again.
func (c *shipment) chooseRetryRule(first []parse.Message, full bool) {
	switch {
	case c.options.IdempotencyKey != "":
		c.retryKey, c.retryRule = c.options.IdempotencyKey, ingest.SameKey
	case full && c.whole != nil && !first[0].Time.IsZero():
		// So many records with the same times again are a retry, even if the sender's clock is wrong.
		c.retryKey, c.retryRule = fmt.Sprint(c.r.URL.RawQuery, " ", xxh3.Hash(c.whole)), ingest.SameContent
	default:
		c.retryKey, c.retryRule = c.r.URL.RawQuery, ingest.SameStamps
	}
}

// release lets others use the shipment's memory during the sync.
func (c *shipment) release() {
	c.whole, c.body = nil, nil
	c.Release()
	_ = c.r.Body.Close()
}

// mediaType is a request's Content-Type without its parameters.
func mediaType(r *http.Request) string {
	name, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func (c *shipment) loki() (func(http.ResponseWriter) error, error) {
	answer := func(w http.ResponseWriter) error {
		if c.Refused > 0 { // as Loki does: the shipper logs it, and does not retry
			return reply.Refuse(http.StatusBadRequest, "%s", c.Complaint())
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if !strings.Contains(cmp.Or(mediaType(c.r), "protobuf"), "protobuf") {
		if err := c.read(true); err != nil {
			return nil, err
		}
		return answer, c.LokiJSON(c.whole)
	}
	whole, err := inlet.Of(c.r).Unsnap()
	if err != nil {
		return nil, err
	}
	c.whole, c.body = whole, &inlet.Body{Size: len(whole)}
	return answer, c.LokiProtobuf(c.whole)
}

func (c *shipment) otlp() (func(http.ResponseWriter) error, error) {
	isProtobuf := strings.Contains(mediaType(c.r), "protobuf")
	if err := c.read(!isProtobuf); err != nil {
		return nil, err
	}
	contentType, decode := "application/json", c.OTLPJSON
	if isProtobuf {
		contentType, decode = "application/x-protobuf", c.OTLPProtobuf
	}
	return func(w http.ResponseWriter) error {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(c.OTLPReply(isProtobuf))
		return nil
	}, decode(c.whole)
}

// failAsOTLP answers with a google.rpc.Status, encoded as the request was.
func failAsOTLP(w http.ResponseWriter, r *http.Request, err error) {
	isProtobuf := strings.Contains(mediaType(r), "protobuf")
	if reply.MarkJSON(w); isProtobuf {
		w.Header().Set("Content-Type", "application/x-protobuf")
	}
	reply.CutOffIfStalled(w)
	reply.WriteStatus(w, err)
	_, _ = w.Write(wire.OTLPFailure(reply.StatusOf(err), reply.Explain(err), isProtobuf))
}
