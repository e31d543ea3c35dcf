package server

import (
	"net/http"
	"testing"
)

func TestRepeatedParametersAreRefused(t *testing.T) {
	g := start(t)
	const selector = "query=%7Bdevice%3D%22a%22%7D"
	for _, r := range []struct{ name, line, body string }{
		{"limit", "GET /api/v1/query?limit=1&n=2", ""},
		{"q", "POST /api/v1/sql?q=SELECT+1", "SELECT 2"},
		{"q", "POST /api/v1/sql", `{"q":"SELECT 1","q":"SELECT 2"}`},
		{"timezone", "POST /api/v1/sql?timezone=UTC", "q=SELECT+1&timezone=Asia/Tokyo"},
		{"query", "GET /loki/api/v1/query_range?" + selector + "&" + selector, ""},
		{"limit", "POST /loki/api/v1/query_range?limit=1", selector + "&limit=2"},
		{"start", "GET /loki/api/v1/label/device/values?start=1&start=2", ""},
	} {
		g.refuses(http.StatusBadRequest, r.name+": takes one value", r.line, r.body, "Content-Type", "application/x-www-form-urlencoded")
	}
}
