package server

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/server/port"
)

// withTokens gives the gateway tokens that are their own names.
func (g gateway) withTokens() gateway {
	tokens := access.Tokens{}
	for _, grant := range []*access.Grant{
		{Name: "writer", Rights: access.Write},
		{Name: "reader", Rights: access.Read},
		{Name: "admin", Rights: access.All},
		{Name: "some-views", Rights: access.Read, Views: []string{"pumps"}},
		{Name: "some-devices", Rights: access.Read, Devices: []string{"pump-*"}},
	} {
		tokens.Add(grant.Name, grant)
	}
	g.port.SetCredentials(port.Credentials{Tokens: tokens})
	return g
}

// line gives a request that the endpoint takes.
func (e *endpoint) line() string {
	if e.pattern == "/" {
		return "GET /nowhere"
	}
	return regexp.MustCompile(`{[^}]*}`).ReplaceAllString(strings.TrimSuffix(e.pattern, "{$}"), "x")
}

func (g gateway) patterns(have func(*endpoint) bool) (patterns []string) {
	for _, e := range g.api.routes.endpoints {
		if have(e) {
			patterns = append(patterns, e.pattern)
		}
	}
	return patterns
}

func TestEveryRouteRefusesWhoLacksItsRight(t *testing.T) {
	g := start(t).withTokens()
	for _, e := range g.api.routes.endpoints {
		if e.needs == 0 {
			continue
		}
		g.refuses(401, "token", e.line(), "a\n")
		g.refuses(401, "token", e.line(), "a\n", "Authorization", "Bearer admi")
		for token, rights := range map[string]access.Rights{"writer": access.Write, "reader": access.Read} {
			if e.needs != rights {
				g.refuses(403, e.needs.String()+" right", e.line(), "a\n", "Authorization", "Bearer "+token)
			}
		}
		for _, token := range []string{"some-views", "some-devices"} {
			if !e.confines {
				g.refuses(403, token, e.line(), "a\n", "Authorization", "Bearer "+token)
			}
		}
	}
	g.refuses(403, "view", "GET /api/v1/query", "", "Authorization", "Bearer some-devices")
	g.refuses(403, "write right", "POST /api/v1/sql", "INSERT INTO logs (msg) VALUES ('forged')", "Authorization", "Bearer reader")
	g.ingest("one\n", "Authorization", "Basic eDp3cml0ZXI=")
	if got := get[api.Status](g, "GET /api/v1/status", "", "Authorization", "bearer reader"); got.Records != 1 {
		t.Errorf("%d records are stored; want only the writer's", got.Records)
	}
}

// A route joins these lists only after a look at what it shows.
func TestOnlyTheKnownRoutesAreOpen(t *testing.T) {
	g := start(t)
	confined := g.patterns(func(e *endpoint) bool { return e.needs != 0 && e.confines })
	if want := []string{"GET /api/v1/query", "GET /api/v1/views"}; !slices.Equal(slices.Sorted(slices.Values(confined)), want) {
		t.Errorf("confined tokens reach %q; want %q", confined, want)
	}
	open := regexp.MustCompile(`^/$|^GET (/health|/ping|/ready|/api/v1/access|/api/v1/tunnel|/\{\$\}|/assets/|(/elasticsearch)?(/_cluster/health|/_cat/health|/_license|/\{\$\})?)$`)
	for _, pattern := range g.patterns(func(e *endpoint) bool { return e.needs == 0 }) {
		if !open.MatchString(pattern) {
			t.Errorf("%s needs no token", pattern)
		}
	}
}

func TestOtherSitesReachOnlyThePage(t *testing.T) {
	g := start(t)
	for _, e := range g.api.routes.endpoints {
		if !e.anySite {
			g.refuses(403, "another site", e.line(), "a\n", "Origin", "http://example.com")
			g.refuses(403, "another site", e.line(), "a\n", "Origin", "http://127.0.0.1:1")
			g.refuses(403, "another site", e.line(), "a\n", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate")
			g.refuses(403, "only to localhost", e.line(), "a\n", "Host", "example.com", "Sec-Fetch-Site", "same-origin")
		}
	}
	if g.records() != 0 {
		t.Error("a refused request stored records")
	}
	page, _ := g.withTokens().ask("GET /", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate")
	if page.StatusCode != http.StatusOK || page.Header.Get("X-Frame-Options") != "DENY" {
		t.Errorf("a link to the page got %s, %v", page.Status, page.Header)
	}
}

func TestSigningIn(t *testing.T) {
	g := start(t)
	if got := get[api.Access](g, "GET /api/v1/access", ""); got.TokenRequired || !got.Read || got.Admin {
		t.Errorf("with no tokens: %+v", got)
	}
	g.withTokens()
	for token, want := range map[string]string{
		"":             `{"token_required":true,"write":false,"read":false,"admin":false,"confined":false}`,
		"some-devices": `{"token_required":true,"name":"some-devices","write":false,"read":true,"admin":false,"confined":true,"devices":["pump-*"]}`,
	} {
		if _, got := g.ask("GET /api/v1/access", "", "Authorization", "Bearer "+token); got != want+"\n" {
			t.Errorf("%q: got %s", token, got)
		}
	}
	for sent, want := range map[string]string{"": "Basic", "Bearer": "Bearer", "Bearer old": "Bearer"} {
		if got := g.refuses(401, "token", "GET /api/v1/status", "", "Authorization", sent).Header.Get("WWW-Authenticate"); !strings.HasPrefix(got, want) {
			t.Errorf("after %q the challenge is %q", sent, got)
		}
	}
}

func TestOnlyAnAdminCanSendRecordsElsewhere(t *testing.T) {
	g, elsewhere := start(t), t.TempDir()
	g.ingest("secret\n")
	g.withTokens()
	for _, e := range g.api.routes.endpoints {
		if strings.HasSuffix(e.pattern, "tail") {
			continue // it would not end
		}
		for _, token := range []string{"", "writer", "reader", "some-views"} {
			for _, query := range []string{"?older_than=0s&cold=file://", "?cold=file://", "?to=", "?format=json&to=file://"} {
				g.ask(e.line()+query+elsewhere, "", "Authorization", "Bearer "+token)
			}
		}
	}
	if files, _ := os.ReadDir(elsewhere); len(files) > 0 {
		t.Fatalf("the folder got %v", files)
	}
	g.ask("POST /api/v1/flush?older_than=0s&cold=file://"+elsewhere, "", "Authorization", "Bearer admin")
	if files, _ := os.ReadDir(elsewhere); len(files) == 0 {
		t.Error("the admin's flush wrote nothing")
	}
}
