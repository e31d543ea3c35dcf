package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/server"
	"edgelog/internal/web"
)

// A subject is a row of the table: a path, or several that serve one other program.
type subject struct {
	paths []string // one that ends in … stands for all that start so
	reply string
}

func about(path, reply string) subject { return subject{strings.Fields(path), reply} }

var subjects = []subject{
	about("/api/v1/ingest", "`{\"accepted\":N,\"duplicates\":N,\"unparsed\":N,\"refused\":[{\"line\":N,\"reason\":\"…\"}]}`: see [below](#ingest)"),
	about("/api/v1/query", "`{\"records\":[…],\"next\":\"CURSOR\",\"incomplete\":[\"…\"]}`: see [below](#query)"),
	about("/api/v1/tail", "[Server-sent events](explore.md#following)"),
	about("/api/v1/patterns", "`{\"patterns\":[…],\"kinds\":N,\"incomplete\":[\"…\"]}`"),
	about("/api/v1/sql", "`{\"columns\":[…],\"rows\":[[…]],\"notes\":[\"…\"],\"incomplete\":[\"…\"]}`: see [SQL](sql.md)"),
	about("/api/v1/history", "[Changes](history.md#http)"),
	about("/api/v1/history/streams", "The streams that have them"),
	about("/api/v1/views", "The [views](views.md#api)"),
	about("/api/v1/devices", "`{\"devices\":[{\"device\",\"type\",\"first\",\"last\",\"records\",\"errors\",\"received\"}],\"incomplete\":[\"…\"]}`"),
	about("/api/v1/streams", "`{\"streams\":[\"…\"]}`: those that have records"),
	about("/api/v1/status", members(api.Status{})),
	about("/api/v1/usage", "[Bytes and cost](cost.md#usage)"),
	about("/api/v1/plan", "[A forecast](cost.md#plan)"),
	about("/api/v1/fingerprints", "Binary, for [`check --against`](against.md)"),
	about("/api/v1/compact", members(compact.CompactResult{})),
	about("/api/v1/flush", members(compact.FlushResult{})),
	about("/api/v1/check", members(api.CheckResult{})+". [`repair`](reliability.md#repair) needs POST"),
	about("/api/v1/delete", "See "+see("delete.md")),
	about("/api/v1/warm", "See "+see("warm.md")),
	about("/api/v1/export", "See "+see("export.md#on-a-schedule")),
	about("/api/v1/restore", "See "+see("fleet.md")),
	about("/api/v1/forget", "See "+see("cold.md#a-lost-catalog-a-lost-tier")),
	about("/api/v1/alerts", "`{\"alerts\":[…],\"total\":N,\"mutes\":[…],\"serving\":true}`: see "+see("alerts.md#http")),
	about("/api/v1/alerts/history", "`{\"alerts\":[…],\"next\":\"CURSOR\"}`"),
	about("/api/v1/alerts/rules", "`{\"rules\":[…]}`, each with its counts"),
	about("/api/v1/alerts/test", "`{\"alerts\":[…],\"total\":N,\"fired\":N,\"notes\":[\"…\"]}`"),
	about("/api/v1/alerts/mute", "The new mute, with its `id`"),
	about("/api/v1/alerts/unmute", "The mute that has ended"),
	about("/api/v1/devices/retire", "`{\"devices\":[\"…\"],\"retired\":N}`"),
	about("/api/v1/alerts/send", "`{\"notifier\":\"…\",\"to\":\"…\"}`, or 502 with the cause: see "+see("notifiers.md")),
	about("/api/v1/gateways", "At a [hub](hub.md#http), each gateway's connection and health"),
	about("/api/v1/hub/invite", members(api.Invitation{})),
	about("/api/v1/hub/revoke", "See "+see("hub.md#a-gateway-is-stolen-or-replaced")),
	about("/api/v1/tunnel /api/v1/share", "Between a gateway and its hub: see [the tunnel](../internals/format/tunnel.md)"),
	about("/api/v1/access", "What the caller [may do](access.md)"),
	about("/loki/api/v1/push /v1/logs", "For [shippers](shippers.md) that speak Loki's protocol or OTLP"),
	about("/_bulk /{index}/_bulk /elasticsearch/_bulk /elasticsearch/{index}/_bulk", "For those that speak Elasticsearch's"),
	about("/write /api/v2/write", "For those that speak InfluxDB's"),
	about("/query /ping", "What InfluxDB's clients ask before they write"),
	about("/_cluster/health /_cat/health /elasticsearch…", "Elasticsearch's handshake"),
	about("/loki/api/v1/…", "For [Grafana](grafana.md)"),
	about("/api/v1/page/…", "For [the page](page.md), and not to be relied on"),
	about("/{$} "+web.Assets+"…", "The page's own files"),
	about("/metrics", "[Prometheus metrics](metrics.md)"),
	about("/health", "`ok`"),
	about("/ready", "`ok`, or 503 [while writes are refused](metrics.md#checks-for-a-monitor)"),
}

func (s subject) covers(path string) bool {
	return slices.ContainsFunc(s.paths, func(own string) bool {
		start, isFamily := strings.CutSuffix(own, "…")
		return path == own || isFamily && strings.HasPrefix(path, start)
	})
}

// members lists those of a reply.
func members(reply any) string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(reply)) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return code(names...)
}

// routeTable asks a real server, on an empty folder, for its routes and their parameters.
func routeTable() (text string, err error) {
	data, err := os.MkdirTemp("", "edgelog-reference-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(data)) }()
	s, err := server.Open(&config.Config{Data: data}, server.Options{}, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	routes := make([][]server.Route, len(subjects))
	for _, route := range s.Routes() {
		_, path, ok := strings.Cut(route.Pattern, " ")
		if !ok {
			continue // the answer to unknown paths
		}
		i := slices.IndexFunc(subjects, func(s subject) bool { return s.covers(path) })
		if i < 0 {
			return "", fmt.Errorf("say in packaging/reference/routes.go what %s replies", route.Pattern)
		}
		routes[i] = append(routes[i], route)
	}
	t := newTable("Method", "Path", "Right", "Parameters", "Reply")
	for i, subject := range subjects {
		if len(routes[i]) == 0 {
			return "", fmt.Errorf("there is no route %s: remove it from packaging/reference/routes.go", subject.paths[0])
		}
		var methods, rights []string
		for _, route := range routes[i] {
			method, _, _ := strings.Cut(route.Pattern, " ")
			methods, rights = append(methods, method), append(rights, right(route))
		}
		params := ""
		if first := subject.paths[0]; strings.HasPrefix(first, "/api/") && !strings.HasSuffix(first, "…") {
			params = parameters(s, routes[i][0])
		}
		t.row(distinct(methods), strings.ReplaceAll(code(subject.paths...), "{$}", ""), distinct(rights), params, subject.reply)
	}
	return t.String(), nil
}

func distinct(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), ", ")
}

func right(route server.Route) string {
	if route.Needs != 0 && route.Confined {
		return route.Needs.String() + ", also confined"
	}
	return cmp.Or(route.Needs.String(), "none")
}

// parameters gets a route to list them, as it does when it is sent one that it does not know.
func parameters(s *server.Server, route server.Route) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	method, path, _ := strings.Cut(route.Pattern, " ")
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, method, path+"?no_such_parameter", nil))
	var refusal struct{ Error string }
	_ = json.Unmarshal(reply.Body.Bytes(), &refusal) // a route that reads no parameters just answers
	_, list, ok := strings.Cut(refusal.Error, "this route takes ")
	if !ok || list == "none" {
		return ""
	}
	names := strings.Split(list, ", ")
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(api.FilterParams, func(p api.Param[api.Query]) bool { return p.Name == name })
	})
	if len(names)-len(own) < len(api.FilterParams) {
		return code(names...)
	}
	return strings.TrimSuffix("The filters, "+code(own...), ", ")
}
