package loki

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"edgelog/internal/logql"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

// Tail sends the last lines and then new ones, over a WebSocket.
func (a API) Tail(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	selection, scope, history := f.selection(f.Form.Get("query")), f.scope(a.Store, querySpan), f.limit()
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		f.fail("this route is a WebSocket: /api/v1/tail is plain HTTP")
	}
	if f.err != nil {
		return f.err
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil // Accept has said why
	}
	ctx := conn.CloseRead(r.Context())
	q, deliver := selection.Tail(scope, history, func(streams []logql.Stream, warnings []scan.Gap) error {
		ctx, cancel := context.WithTimeout(ctx, reply.StallTimeout)
		defer cancel()
		message := reply.AppendList([]byte(`{"streams":`), append(asLines(warnings), streams...), appendStream)
		return conn.Write(ctx, websocket.MessageText, append(message, '}'))
	})
	err = a.Store.Tail(ctx, q, nil, func(d *store.TailBatch) error { return deliver(d.Records, d.Incomplete) })
	status := websocket.StatusInternalError
	if errors.Is(err, store.ErrBusy) || errors.Is(err, store.ErrClosed) {
		status = websocket.StatusTryAgainLater
	}
	const maxReasonBytes = 120
	reason := err.Error()
	_ = conn.Close(status, strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], ""))
	return nil
}

// asLines makes lines of warnings, since a live view shows nothing else.
func asLines(warnings []scan.Gap) (streams []logql.Stream) {
	for _, warning := range warnings {
		streams = append(streams, logql.Stream{
			Labels: logql.Labels{{Name: "edgelog", Value: "incomplete"}, {Name: "level", Value: "warn"}},
			Lines:  []logql.Line{{Time: time.Now().UnixNano(), Text: "edgelog: " + warning.String()}},
		})
	}
	return streams
}
