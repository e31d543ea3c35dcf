package server

import (
	"bufio"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/store"
)

func (s *Server) devices(w http.ResponseWriter, r *http.Request) error {
	var request api.Devices
	if err := decode(r, api.DevicesParams, &request); err != nil {
		return err
	}
	var devices []api.Device
	now := time.Now()
	incomplete, err := s.store.Devices(r.Context(), request.Stream, func(d store.Device) error {
		if request.Silent == nil || d.IsSilent(now, *request.Silent) {
			devices = append(devices, api.Device(d))
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(devices, request.Compare)

	// Row by row: as one value, 100,000 devices would be held twice.
	reply.MarkJSON(w)
	reply.CutOffIfStalled(w)
	out := bufio.NewWriterSize(w, sendBytes)
	rows := json.NewEncoder(out)
	_, _ = out.WriteString(`{"devices":[`)
	for i := range devices {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_ = rows.Encode(&devices[i])
	}
	_, _ = out.Write(appendEnd(nil, api.End{Omissions: api.Omitting(incomplete)}))
	_ = out.Flush() // any of these fails only if the client has left
	return nil
}
