package server

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/sql"
	"edgelog/internal/text/typo"
)

// withTypoNotes makes a route that takes filters, but has no notes of its own, point out likely typos.
// It must be closed to confined tokens, which are not to learn the names of streams and fields.
func (s *Server) withTypoNotes(answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		for _, note := range s.typoNotesOf(r) {
			w.Header().Add(api.NoteHeader, url.PathEscape(note))
		}
		return answer(w, r)
	}
}

func (s *Server) typoNotesOf(r *http.Request) []string {
	asked, filters, q := r.URL.Query(), url.Values{}, api.NewQuery(time.Now())
	for _, name := range []string{"stream", "where", "field", "cold_limit"} {
		if asked.Has(name) {
			filters[name] = asked[name]
		}
	}
	if api.FilterParams.Decode(filters, q) != nil {
		return nil // the route says what is wrong
	}
	return s.doubts(r.Context(), q, false)
}

// doubts names the stream and the fields of a query that no record has. A match vouches for all but those of conditions.
func (s *Server) doubts(ctx context.Context, q *api.Query, matched bool) (notes []string) {
	if !matched && q.Stream != "" {
		if streams := append(s.store.Streams(), s.config.Load().StreamNames()...); !slices.Contains(streams, q.Stream) {
			return []string{fmt.Sprintf("there is no stream %q (SHOW TABLES in SQL lists them)%s", q.Stream, typo.Suggest(q.Stream, streams))}
		}
	}
	notes = s.conditionNotes(ctx, q)
	for i := 0; i < len(q.Fields) && !matched; i++ {
		scope, name := q.Query, strings.ReplaceAll(strings.ReplaceAll(q.Fields[i].Path, `"`, `""`), ".", `"."`)
		if condition, err := sql.Restrict(&scope, `"`+name+`" IS NULL`, q.Now); err == nil {
			for _, note := range condition.Notes(ctx, s.store) {
				notes = append(notes, strings.Replace(note, ", so it is NULL", "", 1))
			}
		}
	}
	return notes
}

// conditionNotes says what may be wrong with the conditions of a query that has run.
func (s *Server) conditionNotes(ctx context.Context, q *api.Query) (notes []string) {
	for _, condition := range q.Conditions {
		notes = append(notes, condition.Notes(ctx, s.store)...)
	}
	return notes
}
