package server

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api/access"
	"edgelog/internal/audit"
	"edgelog/internal/bug"
	"edgelog/internal/server/inlet"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
)

// A route answers a request. It returns an error only if it has written nothing.
type route func(http.ResponseWriter, *http.Request) error

// A router takes routes only together with the right that they need. A pattern is as for
// http.ServeMux, with a method. Only a route that changes nothing may take GET.
type router struct {
	mux        http.ServeMux
	endpoints  []*endpoint
	inlet      *inlet.Inlet
	coldRoutes port.Slots
	trail      *audit.Trail
	// direct may pass a request on to a gateway, and then gives nil.
	direct func(*endpoint, http.ResponseWriter, *http.Request) (*http.Request, error)
}

// An endpoint is a route and who may use it.
type endpoint struct {
	pattern  string
	answer   route
	needs    access.Rights
	confines bool // it keeps to the caller's views and devices
	light    bool // it reads no records
	isTail   bool // it runs until its client leaves
	upkeep   bool // it is open to access.Local, though it needs Admin
	anySite  bool // it tells nothing, so a link from another site may open it

	fail failure // nil for the API's own form

	router *router
	meter  routeMeter
}

// write adds a route that stores records.
func (t *router) write(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Write})
}

// A failure answers a request with an error.
type failure func(http.ResponseWriter, *http.Request, error)

// writeForeign is write for a protocol whose clients read errors only in its own form.
func (t *router) writeForeign(pattern string, answer route, fail failure) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Write, fail: fail})
}

// read adds a route that shows records or the gateway's state. It is closed to confined tokens.
func (t *router) read(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Read})
}

// readState is read for a route that reads no records, and so need not queue behind those that do.
func (t *router) readState(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Read, light: true})
}

// tail is read for a route that runs until its client leaves.
func (t *router) tail(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Read, isTail: true})
}

// readConfined adds a reading route that shows only what access.Of(r.Context()) allows.
func (t *router) readConfined(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Read, confines: true})
}

// upkeep is admin for a route that loses no record and sends none to a new place, and so stays open while no
// token is set. If some of its parameters do more than that, it must call refuseOnOpenPort for them.
func (t *router) upkeep(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Admin, upkeep: true})
}

// admin adds a route that changes or erases what is stored, or reaches a place that the caller names.
// It needs the folder's socket or a token.
func (t *router) admin(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, needs: access.Admin})
}

// public adds a route that needs no token, because its answer is the same on every gateway.
func (t *router) public(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, confines: true, anySite: true})
}

// anyone adds a route that needs no token, but is closed to other sites.
func (t *router) anyone(pattern string, answer route) {
	t.add(&endpoint{pattern: pattern, answer: answer, confines: true})
}

func (t *router) add(e *endpoint) {
	e.router = t
	t.endpoints = append(t.endpoints, e)
	t.mux.Handle(e.pattern, e)
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	if err := e.serve(w, r); err != nil {
		e.meter.failed(reply.StatusOf(err))
		if e.fail != nil {
			e.fail(w, r, err)
		} else {
			reply.Fail(w, err)
		}
	} else {
		e.meter.succeeded(time.Since(start))
	}
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request) error {
	if err := e.admit(w, r); err != nil {
		e.auditRefusal(r, err)
		return err
	}
	if event := e.auditEvent(r); event != nil {
		return e.serveAudited(w, r, event)
	}
	return e.serveAdmitted(w, r)
}

func (e *endpoint) serveAdmitted(w http.ResponseWriter, r *http.Request) error {
	r, err := e.router.direct(e, w, r)
	if r == nil || err != nil {
		return err
	}
	if e.needs == access.Write || e.needs != 0 && r.ContentLength != 0 {
		body := e.router.inlet.Open(w, r)
		defer func() { _ = body.Close() }()
		// A route that writes first looks at the headers. Others must not wait for a body while they hold a slot.
		if r.Body = body; e.needs != access.Write {
			if err := body.Settle(); err != nil {
				return err
			}
		}
	}
	if e.needs == access.Admin { // a client would take the end of its connection for a restart, and try again and again
		return bug.Contain(func() error { return e.answer(w, r) })
	}
	if e.needs != access.Read {
		return e.answer(w, r)
	}
	leave, err := port.AdmitReader(r.Context())
	if err != nil {
		return err
	}
	defer leave()
	if e.light || e.isTail {
		return e.answer(w, r)
	}
	return port.RunRead(r.Context(), e.router.coldRoutes, func(ctx context.Context) error { return e.answer(w, r.WithContext(ctx)) })
}

// noRoute tells a wrong method from a wrong path, which the mux would do in plain text.
func (t *router) noRoute(w http.ResponseWriter, r *http.Request) error {
	allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
		_, pattern := t.mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return reply.Refuse(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method)
	}
	return reply.Refuse(http.StatusNotFound, "there is no route %s: try /api/v1/query or /api/v1/status", r.URL.Path)
}

// A Route is a pattern of the API, and who may use it.
type Route struct {
	Pattern  string        // as for http.ServeMux
	Needs    access.Rights // none if it takes no token
	Confined bool          // a token that is confined to views or devices may use it
}

// Routes lists the API, for its reference.
func (s *Server) Routes() (routes []Route) {
	for _, e := range s.routes.endpoints {
		routes = append(routes, Route{e.pattern, e.needs, e.confines})
	}
	return routes
}
