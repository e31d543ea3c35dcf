package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/audit"
	"edgelog/internal/hub"
	"edgelog/internal/server/reply"
)

// This file decides which requests go to the stream _audit, and what is said of them.

// plainParams are recorded with their values. Any other may hold just what a deletion was to erase.
var plainParams = []string{"stream", "since", "until", "level", "name", "expires", "older_than", "cold_data", "take_over", "finish", api.GatewayParam}

type auditKey struct{}

// auditEvent gives the event that a request will be recorded as if it is admitted, or nil.
func (e *endpoint) auditEvent(r *http.Request) *audit.Event {
	_, isRelayed := r.Context().Value(onGatewayKey{}).(string)
	isThroughHub := isRelayed || access.Of(r.Context()).IsHub
	if e.needs != access.Admin && !isThroughHub {
		return nil
	}
	params := canonicalParams(r)
	isThroughHub = isThroughHub || params.Has(api.GatewayParam)
	switch action := changeOf(r.URL.Path, params); {
	case action != "":
		return e.newAuditEvent(r, audit.Change, action)
	case r.URL.Path == hub.SharePath: // every question to the fleet would cost each gateway a write
		return nil
	case isThroughHub && isOn(params, "dry_run"):
		return e.newAuditEvent(r, audit.Request, e.action()+" (dry run)")
	case isThroughHub && e.needs == access.Admin:
		return e.newAuditEvent(r, audit.Change, e.action())
	case isThroughHub:
		return e.newAuditEvent(r, audit.Request, e.action())
	}
	return nil
}

// changeOf names a request that is recorded whoever makes it.
func changeOf(path string, params url.Values) string {
	switch action := strings.TrimPrefix(path, "/api/v1/"); {
	case action == "check" && isOn(params, "repair"):
		return "repair"
	case action == "delete" && !isOn(params, "dry_run"), action == "forget" && isOn(params, "yes"),
		action == "restore", action == "hub/invite", action == "hub/revoke":
		return action
	}
	return ""
}

// isOn reads a switch as api.Params does. A bad value fails the request anyway.
func isOn(params url.Values, name string) bool {
	value, isGiven := params[name]
	if !isGiven {
		return false
	}
	on, _ := strconv.ParseBool(cmp.Or(value[0], "true"))
	return on
}

// canonicalParams are a request's, under the names that api.Params gives them.
func canonicalParams(r *http.Request) url.Values {
	params := url.Values{}
	for name, values := range r.URL.Query() {
		name = strings.ReplaceAll(name, "-", "_")
		params[name] = append(params[name], values...)
	}
	return params
}

// action is the route's name. It is never the caller's text.
func (e *endpoint) action() string {
	_, path, _ := strings.Cut(e.pattern, "/")
	return strings.TrimPrefix(path, "api/v1/")
}

func (e *endpoint) newAuditEvent(r *http.Request, kind audit.Kind, action string) *audit.Event {
	event := &audit.Event{Kind: kind, Action: action, Params: auditedParams(canonicalParams(r)), Result: audit.Done}
	event.Target, _ = r.Context().Value(onGatewayKey{}).(string)
	caller := access.Of(r.Context())
	if !caller.IsHub {
		event.From, _, _ = net.SplitHostPort(r.RemoteAddr)
	}
	switch {
	case caller.IsHub:
		event.Who = caller.Name
	case caller == access.Stranger:
		event.Who = "an unknown token"
	case caller == access.Local || caller == access.Rebound:
		event.Who = "a local user with no token"
	case event.From == "":
		event.Who = "a user of the data folder"
	default:
		event.Who = "token " + cmp.Or(caller.Name, "owner")
	}
	return event
}

// auditedParams gives a device as a hash, which can confirm that it was erased and does not name it.
func auditedParams(params url.Values) string {
	var each []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		for _, value := range params[name] {
			switch {
			case name == "device":
				hash := sha256.Sum256([]byte(value))
				value = fmt.Sprintf("sha256:%x", hash[:8])
			case name == "cold":
				value, _ = cold.ParseURL(value) // which refuses one with keys in it
			case !slices.Contains(plainParams, name):
				value = "…"
			}
			each = append(each, name+"="+value)
		}
	}
	return strings.Join(each, " ")
}

// auditRefusal leaves out a request with no token at all, since many clients send theirs only when challenged.
func (e *endpoint) auditRefusal(r *http.Request, cause error) {
	if !access.Of(r.Context()).IsHub && r.Header.Get("Authorization") == "" && e.needs != access.Admin {
		return
	}
	event := e.newAuditEvent(r, audit.Refusal, e.action())
	event.Result, event.Detail, event.Params = audit.Refused, reply.Explain(cause), "" // a client may have put its token among those
	e.router.trail.Record(*event)
}

// serveAudited records a request once it has been answered, or has been cut off.
func (e *endpoint) serveAudited(w http.ResponseWriter, r *http.Request, event *audit.Event) (err error) {
	hasEnded := false
	defer func() {
		if err != nil {
			auditStatus(event, reply.StatusOf(err)) // and not its text, which may quote a filter
		} else if !hasEnded {
			event.Result, event.Detail = audit.Failed, "it was cut off"
		}
		e.router.trail.Record(*event)
	}()
	err = e.serveAdmitted(w, r.WithContext(context.WithValue(r.Context(), auditKey{}, event)))
	hasEnded = true
	return err
}

func auditStatus(event *audit.Event, status int) {
	if status < http.StatusBadRequest {
		return
	}
	event.Result, event.Detail = audit.Failed, strconv.Itoa(status)+" "+http.StatusText(status)
	if status == http.StatusForbidden {
		event.Result = audit.Refused
	}
}

// auditRelayed notes how a gateway answered a request that the hub passed on.
func auditRelayed(r *http.Request, status int) {
	if event, ok := r.Context().Value(auditKey{}).(*audit.Event); ok {
		auditStatus(event, status)
	}
}

// auditOutcome adds what a route did to its request's event, if it has one.
func auditOutcome(r *http.Request, isPartial bool, format string, args ...any) {
	if event, ok := r.Context().Value(auditKey{}).(*audit.Event); ok {
		if event.Detail = fmt.Sprintf(format, args...); isPartial {
			event.Result = audit.Partial
		}
	}
}

func (s *Server) auditReload(result audit.Result, detail string) {
	s.trail.Record(audit.Event{Kind: audit.Change, Action: "reload", Who: "a signal", Result: result, Detail: detail})
}
