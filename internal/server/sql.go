package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/server/inlet"
	"edgelog/internal/server/reply"
	"edgelog/internal/sql"
	"edgelog/store"
)

func (s *Server) sql(w http.ResponseWriter, r *http.Request) error {
	values, err := urlParams(r)
	if err == nil && r.Method == http.MethodPost {
		err = addBodyParams(r, values)
	}
	if err != nil {
		return err
	}
	request := api.SQL{Query: api.NewQuery(time.Now())}
	if err := api.SQLParams.Decode(values, &request); err != nil {
		return reply.Invalid(err)
	}
	rows := &rows{w: w, zone: time.UTC}
	if request.Zoned {
		rows.zone = request.Zone
	}
	options := store.SQLOptions{Now: request.Now.In(request.Zone), ColdLimit: request.ColdLimit, Device: senderOf(r), ReadOnly: s.refuseInsert(r) != nil}
	result, err := s.store.SQL(r.Context(), request.Statement, options, rows.add)
	switch {
	case err == nil:
	case errors.Is(err, store.ErrReadOnly):
		w.Header().Set("Allow", http.MethodPost)
		return s.refuseInsert(r)
	case rows.started && reply.IsStopping(err):
		panic(http.ErrAbortHandler) // the reply must not look whole
	case rows.started:
		result.Incomplete = append(result.Incomplete, stoppedEarly(err))
	case sql.IsRefusal(err):
		return reply.Invalid(err)
	default:
		return err
	}
	if !request.WantsKeys {
		result.Keys = nil
	}
	rows.finish(result)
	return nil
}

// refuseInsert says why a request's statement may only read.
func (s *Server) refuseInsert(r *http.Request) error {
	switch {
	case r.Method != http.MethodPost:
		return reply.Refuse(http.StatusMethodNotAllowed, "INSERT takes POST, not %s", r.Method)
	case !access.Of(r.Context()).Has(access.Write):
		return reply.Refuse(http.StatusForbidden, "INSERT needs the write right")
	case s.hub != nil:
		return errOneGateway
	}
	return nil
}

// addBodyParams adds to the URL's parameters a body that is the statement itself, a form, or {"q":"…"}.
func addBodyParams(r *http.Request, values url.Values) error {
	const maxEscapedBytes = 6*sql.MaxBytes + 1<<10 // what is cut off is still too long for the engine
	body, err := io.ReadAll(io.LimitReader(r.Body, maxEscapedBytes))
	if err != nil {
		return inlet.Blame(err)
	}
	// curl -d calls every body a form, so the body itself decides.
	switch text := string(body); {
	case strings.TrimSpace(text) == "":
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		var object struct{ Q repeatedKey }
		if err := json.Unmarshal(body, &object); err != nil {
			return reply.Refuse(http.StatusBadRequest, `a JSON body is {"q":"SELECT …"}: %v`, err)
		}
		values["q"] = append(values["q"], object.Q...)
	case isForm(text):
		form, err := url.ParseQuery(text)
		if err != nil {
			return reply.Refuse(http.StatusBadRequest, "the form is wrong: %v", err)
		}
		for name, list := range form {
			values[name] = append(values[name], list...)
		}
	default:
		values.Add("q", text)
	}
	return nil
}

// A repeatedKey keeps every string that a JSON object gives for one key, and not only the last.
type repeatedKey []string

func (k *repeatedKey) UnmarshalText(text []byte) error {
	*k = append(*k, string(text))
	return nil
}

// isForm is true if body starts with NAME=, which no statement does.
func isForm(body string) bool {
	name, _, ok := strings.Cut(body, "=")
	return ok && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_-") == ""
}

// rows streams a statement's answer to a client.
type rows struct {
	w       http.ResponseWriter
	zone    *time.Location
	buffer  []byte
	count   int64
	started bool // some of the reply has gone
}

// begin writes the reply's start, unless it has.
func (r *rows) begin(columns []string) {
	if r.buffer == nil {
		r.buffer = appendTexts(append(make([]byte, 0, 1<<10), `{"columns":`...), columns)
		r.buffer = append(r.buffer, `,"rows":[`...)
	}
}

func (r *rows) add(row store.Row) error {
	r.begin(row.Columns)
	if r.count++; r.count > 1 {
		r.buffer = append(r.buffer, ',')
	}
	separator := byte('[')
	for _, v := range row.Values {
		r.buffer, separator = v.AppendJSON(append(r.buffer, separator), r.zone), ','
		if len(r.buffer) >= sendBytes {
			if err := r.send(); err != nil {
				return err
			}
		}
	}
	r.buffer = append(r.buffer, ']')
	return nil
}

func (r *rows) finish(result store.SQLResult) {
	r.begin(result.Columns)
	r.buffer = appendEnd(r.buffer, api.End{Notes: result.Notes, Keys: result.Keys, Omissions: api.Omitting(result.Incomplete)})
	_ = r.send() // nobody is left to tell
}

func (r *rows) send() error {
	reply.MarkJSON(r.w)
	reply.CutOffIfStalled(r.w)
	_, err := r.w.Write(r.buffer)
	r.buffer, r.started = r.buffer[:0], true
	return err
}
