package server

import (
	"fmt"
	"io"
	"net/http"
	"slices"

	"edgelog/internal/audit"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/remedy"
)

// health says only that the process answers.
func health(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

// ready fails while writes are refused. It takes no token, so it leaves the cause to status.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.store.Ready(r.Context()) != nil {
		return reply.Refuse(http.StatusServiceUnavailable, "writes are refused: 'edgelog status' says why")
	}
	return health(w, r)
}

// RejectReload lists among the problems, until the next Reload, that new settings were not taken.
func (s *Server) RejectReload(cause error) {
	s.rejectedReload.Store(new(fmt.Sprintf("the new settings were rejected, so the old ones are still in force: %v", cause)))
	s.auditReload(audit.Failed, "the new settings were rejected") // the cause may quote the file
}

// problems joins those of the store with the others that status and the metrics both count.
func (s *Server) problems(stored []string) []string {
	problems := remedy.AllForCommands(slices.Concat(stored, s.exports.Problems(), s.senders.Problems(), s.hubProblems(), s.alerts.Problems()))
	if rejected := s.rejectedReload.Load(); rejected != nil {
		problems = append(problems, *rejected)
	}
	return problems
}
