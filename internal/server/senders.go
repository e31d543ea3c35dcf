package server

import (
	"context"
	"errors"
	"net/http"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/forward"
	"edgelog/internal/server/reply"
	"edgelog/store"
)

// maxLeases bounds the memory and the bytes of renewing Alertmanager's leases. The newest alerts are renewed.
const maxLeases = 2000

func (s *Server) announcedAlerts(ctx context.Context) []event.Event {
	alerts, _ := s.alerts.Firing(ctx, alert.Selection{Limit: maxLeases, AsAnnounced: true})
	return alerts
}

func (s *Server) addSenders(ctx context.Context, status *api.Status) {
	status.Forwarders, status.Notifiers = s.senders.Status(ctx, false)
	status.Heartbeat = s.senders.Heartbeat()
}

func (s *Server) sendTrialAlert(w http.ResponseWriter, r *http.Request) error {
	var trial api.TrialAlert
	err := decode(r, api.TrialAlertParams, &trial)
	if err != nil {
		return err
	}
	if trial.To, err = forward.SendTrial(r.Context(), s.config.Load(), trial.Notifier); errors.Is(err, store.ErrInvalid) {
		return err
	} else if err != nil {
		return reply.Refuse(http.StatusBadGateway, "%v", err)
	}
	return reply.JSON(w, trial)
}

func (s *Server) exposeSenders(ctx context.Context, e *exposition) {
	forwarders, notifiers := s.senders.Status(ctx, true)
	for _, f := range forwarders {
		e.sender("forward", "records", f)
		e.gauge("forward_today_bytes", "Bytes on the wire that count against today's limit.", f.BytesToday, "name", f.Name)
		if f.DailyLimit > 0 {
			e.gauge("forward_daily_limit_bytes", "Bytes that the forwarder may use in a day.", f.DailyLimit, "name", f.Name)
		}
	}
	for _, n := range notifiers {
		e.sender("notify", "alerts", n)
	}
	if h := s.senders.Heartbeat(); h != nil {
		e.counter("heartbeats", "Heartbeats that were taken.", h.Sent)
	}
}

func (e *exposition) sender(kind, items string, s api.Sender) {
	var up int64
	if s.State == api.SenderRunning {
		up = 1
	}
	e.gauge(kind+"_up", "Whether it is sending, and not retrying or held back by a limit.", up, "name", s.Name)
	e.gauge(kind+"_backlog_"+items, "How many wait to be sent.", s.Backlog, "name", s.Name)
	e.counter(kind+"_"+items, "How many were due to be sent, by what became of them.", s.Sent, "name", s.Name, "result", "sent")
	e.counter(kind+"_"+items, "", s.Refused, "name", s.Name, "result", "refused")
	e.counter(kind+"_"+items, "", s.Missed, "name", s.Name, "result", "missed")
	e.counter(kind+"_bytes", "Bytes on the wire in both directions, with an estimate for the headers of TCP and IP.", s.Bytes, "name", s.Name)
}
