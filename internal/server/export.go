package server

import (
	"net"
	"net/http"
	"slices"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/server/reply"
)

func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	asked, cfg := api.NewExport(), s.config.Load()
	if err := decode(r, api.ExportParams, &asked); err != nil {
		return err
	}
	_, overNetwork := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	requests, err := exportsFor(asked, cfg.Exports, overNetwork)
	if err != nil {
		return err
	}
	var results api.ExportResults
	for _, request := range requests {
		result, err := s.store.Export(r.Context(), request.Options())
		if err != nil {
			return err
		}
		results.Exports = append(results.Exports, api.ExportResult{To: request.To, Format: string(result.Format), Records: result.Records,
			Files: result.Files, Bytes: result.Bytes, Omissions: api.Omitting(result.Incomplete), Stopped: result.Stopped})
	}
	return reply.JSON(w, results)
}

// exportsFor lets only a user of the folder's socket choose a destination. A token must not be enough
// to make files anywhere on the gateway, or to have its keys sign requests to another server.
func exportsFor(asked api.Export, configured []config.Export, overNetwork bool) (requests []api.Export, err error) {
	configured = slices.DeleteFunc(slices.Clone(configured), func(e config.Export) bool { return asked.To != "" && e.To != asked.To })
	switch {
	case len(configured) > 0:
	case asked.To == "":
		return nil, reply.Refuse(http.StatusBadRequest, "name a destination with --to, or add one under [[exports]] in the configuration")
	case overNetwork:
		return nil, reply.Refuse(http.StatusForbidden, "over the network, an export may go only where [[exports]] in the gateway's configuration says: "+
			"add %s there, or run 'edgelog export' on the gateway", asked.To)
	default:
		return []api.Export{asked}, nil
	}
	for _, e := range configured {
		request := e.Request()
		if len(asked.Filter) > 0 && asked.Filter.Encode() != request.Filter.Encode() || asked.Format != "" && asked.Format != request.Format {
			return nil, reply.Refuse(http.StatusBadRequest, "the configuration sets the format and the filters of the export to %s: leave them out", e.To)
		}
		request.ColdLimit, request.SkipUnreadable = asked.ColdLimit, asked.SkipUnreadable
		request.AllowPlain = request.AllowPlain || asked.AllowPlain && !overNetwork
		requests = append(requests, request)
	}
	return requests, nil
}
