package server

import (
	"bufio"
	"encoding/json"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

func (s *Server) fingerprints(w http.ResponseWriter, r *http.Request) error {
	q := api.NewQuery(time.Now())
	if err := decode(r, api.FilterParams, q); err != nil {
		return err
	}
	w.Header().Set("Content-Type", api.FingerprintsType)
	out, entry := bufio.NewWriterSize(w, sendBytes), []byte{api.MoreFingerprints}
	q.Limit, q.Write = 0, scan.Fingerprints{}
	result, err := s.store.Query(r.Context(), q.Query, func(fingerprint *store.Record) error {
		if entry = append(entry[:1], fingerprint.Raw...); out.Available() < len(entry) {
			reply.CutOffIfStalled(w)
		}
		_, err := out.Write(entry)
		return err
	})
	if reply.IsStopping(err) {
		return nil // with no end, so that the client asks again
	} else if err != nil {
		result.Incomplete = append(result.Incomplete, scan.Gapf(scan.Stopped, "the search stopped: %v", err))
	}
	reply.CutOffIfStalled(w)
	_ = json.NewEncoder(out).Encode(api.End{Omissions: api.Omitting(result.Incomplete)})
	_ = out.Flush() // either fails only if the client has left
	return nil
}
