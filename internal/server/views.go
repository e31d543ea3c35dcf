package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/query/pick"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/output"
	"edgelog/internal/view"
)

// viewsFor gives the views that the caller may use.
func (s *Server) viewsFor(grant *access.Grant) ([]*view.View, error) {
	views, err := s.config.Load().OpenViews()
	return slices.DeleteFunc(slices.Clone(views), func(v *view.View) bool { return !grant.AllowsView(v.Name) }), err
}

func (s *Server) listViews(w http.ResponseWriter, r *http.Request) error {
	views, err := s.viewsFor(access.Of(r.Context()))
	if err = errors.Join(err, noParams(r)); err != nil {
		return err
	}
	list := api.ViewList{Views: []view.Info{}}
	for _, v := range views {
		list.Views = append(list.Views, v.Info)
	}
	return reply.JSON(w, list)
}

// findView also refuses what the caller may not ask of the view.
func (s *Server) findView(grant *access.Grant, q *api.Query) (*view.View, error) {
	if q.ViewName == "" || !grant.AllowsView(q.ViewName) {
		return nil, reply.Refuse(http.StatusForbidden, "this token reaches only its views: /api/v1/views and 'edgelog views' list them")
	}
	views, err := s.viewsFor(grant)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, v := range views {
		switch names = append(names, v.Name); {
		case v.Name != q.ViewName:
		case q.Stream != "" && v.Stream() != "" && q.Stream != v.Stream():
			return nil, reply.Refuse(http.StatusBadRequest, "the view %s has a stream of its own: leave out the stream", v.Name)
		case !grant.Confined():
			return v, nil
		case len(q.Conditions) > 0:
			return nil, reply.Refuse(http.StatusForbidden, "this token may not use where: filter by device, time, text or a field of the view")
		default:
			if err := v.CheckConfined(&q.Query); err != nil {
				return nil, reply.Refuse(http.StatusForbidden, "%v", err)
			}
			return v, nil
		}
	}
	if names == nil {
		return nil, reply.Refuse(http.StatusBadRequest, "there is no view %q: add [views.%s] to the configuration of the process that holds the folder", q.ViewName, q.ViewName)
	}
	return nil, reply.Refuse(http.StatusBadRequest, "there is no view %q: the views are %s", q.ViewName, strings.Join(names, ", "))
}

// queryView answers a query that names a view, and any query of a confined caller.
func (s *Server) queryView(w http.ResponseWriter, r *http.Request, q *api.Query, resumed bool) error {
	grant := access.Of(r.Context())
	v, err := s.findView(grant, q)
	if err != nil {
		return err
	}
	leave, err := port.Queue(r.Context(), s.renderings)
	if err != nil {
		return err
	}
	defer leave()
	request := view.Request{Query: q.Query, Confined: grant.Confined()}
	grant.Narrow(&request.Query)
	grant.Narrow(&request.Scope)

	a := newAnswer(w, r, q)
	defer a.release()
	printer, needsHeader := view.Printer{Info: &v.Info, Style: &q.Style}, !resumed
	if a.envelope == document {
		a.buffer = append(output.AppendJSON(append(a.buffer[:0], `{"view":`...), v.Info), `,"records":[`...)
	} else if q.Format == output.CSV && needsHeader {
		a.buffer, needsHeader = printer.AppendHeader(a.buffer), false
	}
	session := &pick.Session{DB: s.store, ColdLimit: q.ColdLimit}
	result, err := v.Render(r.Context(), session, request, func(records []view.Record) error {
		if printer.Fit(records); needsHeader {
			a.buffer, needsHeader = printer.AppendHeader(a.buffer), false
		}
		a.gaps = gapsFor(grant, session)
		for i := range records {
			if err := a.addLines(records[i].Place, func(dst []byte) []byte { return printer.Append(dst, &records[i]) }); err != nil {
				return err
			}
		}
		return nil
	})
	end, err := a.ending(result.Next, gapsFor(grant, session), err)
	if err != nil {
		return err
	}
	end.Notes = append(result.Notes, s.conditionNotes(r.Context(), q)...)
	a.finish(end)
	return nil
}

// confinedGaps are all that a confined caller is told for each cause, since a gap's own text names devices, files and buckets.
var confinedGaps = map[scan.Cause]string{
	scan.ColdSkipped: "older records were not read: the cold tier was skipped",
	scan.ColdLimited: "older records were not read: they would take more from the cold tier than one request may",
	scan.Unreachable: "older records were not read: the cold tier cannot be reached",
	scan.Unreadable:  "some records were not read: ask whoever runs the gateway",
}

func gapsFor(grant *access.Grant, session *pick.Session) (gaps []scan.Gap) {
	if !grant.Confined() {
		return session.Incomplete
	}
	for _, gap := range session.Incomplete {
		cause := gap.Cause
		if confinedGaps[cause] == "" {
			cause = scan.Unreadable
		}
		gaps = scan.AddGaps(gaps, scan.Gap{Cause: cause, Detail: confinedGaps[cause]})
	}
	return gaps
}
