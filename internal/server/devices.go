package server

import (
	"bufio"
	"encoding/json"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

func (s *Server) devices(w http.ResponseWriter, r *http.Request) error {
	var request api.Devices
	if err := decode(r, api.DevicesParams, &request); err != nil {
		return err
	}
	now := time.Now()
	var incomplete []store.Gap
	list := func(emit func(store.Device) error) (err error) {
		incomplete, err = s.store.Devices(r.Context(), request.Stream, func(d store.Device) error {
			if request.Silent != nil && !d.IsSilent(now, *request.Silent) {
				return nil
			}
			return emit(d)
		})
		return err
	}
	out := deviceWriter{w: w}
	var err error
	if request.IsByName() {
		err = list(out.add)
	} else {
		err = reader.SortDevices(list, func(a, b *store.Device) int { return request.Compare(api.Device(*a), api.Device(*b)) }, out.add)
	}
	if err != nil && out.rows == nil {
		return err
	} else if err != nil { // too late for a status
		incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "the list of devices broke off: %v", err))
	}
	out.end(incomplete)
	return nil
}

// A deviceWriter sends a list of devices row by row, since there may be a million.
type deviceWriter struct {
	w    http.ResponseWriter
	out  *bufio.Writer
	rows *json.Encoder // nil until the reply has begun
}

func (d *deviceWriter) begin() {
	reply.MarkJSON(d.w)
	d.out = bufio.NewWriterSize(d, sendBytes)
	d.rows = json.NewEncoder(d.out)
	_, _ = d.out.WriteString(`{"devices":[`)
}

// Write gives the client time for each part of a long list.
func (d *deviceWriter) Write(part []byte) (int, error) {
	reply.CutOffIfStalled(d.w)
	return d.w.Write(part)
}

func (d *deviceWriter) add(device store.Device) error {
	if d.rows == nil {
		d.begin()
	} else {
		_ = d.out.WriteByte(',') // Encode reports a failure
	}
	return d.rows.Encode(api.Device(device))
}

func (d *deviceWriter) end(incomplete []store.Gap) {
	if d.rows == nil {
		d.begin()
	}
	_, _ = d.out.Write(appendEnd(nil, api.End{Omissions: api.Omitting(incomplete)}))
	_ = d.out.Flush() // either fails only if the client has left
}
