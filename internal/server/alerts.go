package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/typo"
	"edgelog/store"
)

const (
	// alertsName is the folder, in the data folder, for what the rules remember.
	alertsName = "alerts"
	// maxSpecBytes bounds a rule that is sent to be tested.
	maxSpecBytes = 128 << 10
	defaultMute  = time.Hour
)

func (s *Server) newAlerts(cfg *config.Config) *alert.Engine {
	engine := alert.New(s.store, alert.Options{Dir: filepath.Join(cfg.Data, alertsName), Problems: s.allProblems, Log: s.log})
	_ = engine.Configure(s.alertSettings(cfg)) // Load has checked them
	return engine
}

// allProblems is what status lists, less what only opening every segment would show.
func (s *Server) allProblems() []string {
	stored, _ := s.store.Status(context.Background(), store.StatusOptions{Quick: true}) // a quick one cannot fail
	status := api.Status{Status: stored}
	status.Problems = s.problems(stored.Problems)
	s.addSources(&status)
	return status.Problems
}

func (s *Server) addAlertRoutes(t *router) {
	t.read("GET /api/v1/alerts", queueing(s.summaries, s.firingAlerts))
	t.read("GET /api/v1/alerts/history", queueing(s.summaries, s.alertHistory))
	t.readState("GET /api/v1/alerts/rules", s.alertRules)
	testAlert := queueing(port.NewSlots(1), s.testAlert)
	t.read("GET /api/v1/alerts/test", testAlert)
	t.read("POST /api/v1/alerts/test", testAlert)
	t.upkeep("POST /api/v1/alerts/mute", s.mute)
	t.upkeep("POST /api/v1/alerts/unmute", s.unmute)
	t.upkeep("POST /api/v1/devices/retire", s.retire)
}

func (s *Server) firingAlerts(w http.ResponseWriter, r *http.Request) error {
	request := api.NewAlerts(time.Now())
	if err := decode(r, api.AlertsParams, request); err != nil {
		return err
	}
	if s.isFleet {
		return s.firingInFleet(w, r, request)
	}
	list := api.AlertList{Mutes: s.alerts.Mutes(), Serving: s.serving}
	list.Alerts, list.Total = s.alerts.Firing(r.Context(), request.Selection)
	if err := s.loadRecords(r.Context(), request, list.Alerts); err != nil {
		return err
	}
	return reply.JSON(w, list)
}

func (s *Server) loadRecords(ctx context.Context, request *api.Alerts, events []event.Event) (err error) {
	for i := 0; i < len(events) && request.Records && err == nil; i++ {
		err = events[i].Load(ctx, s.recordsOf(&events[i]))
	}
	return err
}

var errPageIsFull = errors.New("the page is full")

func (s *Server) alertHistory(w http.ResponseWriter, r *http.Request) error {
	request := api.NewAlerts(time.Now())
	if err := decode(r, api.AlertHistoryParams, request); err != nil {
		return err
	}
	q := event.Query().Within(request.Since, request.Until)
	q.After, q.ColdLimit = request.After, api.DefaultColdLimit
	if request.Device != "" {
		q.Devices = []string{request.Device}
	}
	history, last := api.AlertHistory{Alerts: []event.Event{}, IsFleet: s.isFleet}, ""
	result, err := s.store.Query(r.Context(), q, func(record *store.Record) error {
		switch e, err := decodeEvent(record); {
		case err != nil || !request.Picks(e.Rule, e.Device):
		case len(history.Alerts) == request.Limit:
			history.Next = last
			return errPageIsFull
		default:
			history.Alerts, last = append(history.Alerts, e), record.Place.Cursor()
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPageIsFull) {
		return err
	}
	if err := s.loadRecords(r.Context(), request, history.Alerts); err != nil {
		return err
	}
	history.Omissions = api.Omitting(result.Incomplete)
	return reply.JSON(w, history)
}

func (s *Server) alertRules(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	return reply.JSON(w, api.AlertRules{Rules: s.alerts.Rules()})
}

func (s *Server) testAlert(w http.ResponseWriter, r *http.Request) error {
	request := api.NewAlertTest(time.Now())
	if err := decode(r, api.AlertTestParams, request); err != nil {
		return err
	}
	if r.ContentLength != 0 {
		if err := request.ReadSpec(io.LimitReader(r.Body, maxSpecBytes)); err != nil {
			return reply.Invalid(err)
		}
	}
	rules := s.config.Load().Alerts
	spec, isConfigured := rules[request.Rule]
	switch {
	case request.Spec != nil:
		spec = *request.Spec
	case request.Rule == "":
		return reply.Refuse(http.StatusBadRequest, "name a rule with rule=NAME, or send one as JSON")
	case !isConfigured:
		return reply.Refuse(http.StatusNotFound, "there is no rule %q%s", request.Rule, typo.Suggest(request.Rule, slices.Sorted(maps.Keys(rules))))
	}
	spec.For = cmp.Or(request.For, spec.For)
	if request.Until.After(request.Now) { // or every device would fall silent
		request.Until = request.Now
	}
	result, err := s.alerts.Try(r.Context(), alert.Trial{Name: cmp.Or(request.Rule, "test"), Spec: spec, Since: request.Since, Until: request.Until,
		Limit: request.Limit, ColdLimit: request.ColdLimit})
	if err == nil {
		err = s.loadRecords(r.Context(), &request.Alerts, result.Events)
	}
	if err != nil {
		return err
	}
	return reply.JSON(w, api.AlertTestResult{TrialResult: result, Since: request.Since.UTC(), Until: request.Until.UTC(), Omissions: api.Omitting(result.Gaps)})
}

func (s *Server) mute(w http.ResponseWriter, r *http.Request) error {
	request := api.Mute{For: new(defaultMute)}
	if err := decode(r, api.MuteParams, &request); err != nil {
		return err
	}
	if request.Rule == "" && request.Device == "" {
		return reply.Refuse(http.StatusBadRequest, "name a rule or a device to mute; the rule * is all of them")
	}
	mute, err := s.alerts.Mute(r.Context(), request.Mute, *request.For)
	return replyUnlessUnknown(w, mute, err)
}

func (s *Server) unmute(w http.ResponseWriter, r *http.Request) error {
	var request alert.Mute
	if err := decode(r, api.UnmuteParams, &request); err != nil {
		return err
	}
	mute, err := s.alerts.Unmute(r.Context(), request.ID)
	return replyUnlessUnknown(w, mute, err)
}

func (s *Server) retire(w http.ResponseWriter, r *http.Request) (err error) {
	var request api.Retire
	if err := decode(r, api.RetireParams, &request); err != nil {
		return err
	}
	if len(request.Devices) == 0 {
		return reply.Refuse(http.StatusBadRequest, "name the device with device=ID")
	}
	request.Retired, err = s.alerts.Retire(r.Context(), request.Devices...)
	return replyUnlessUnknown(w, request, err)
}

func replyUnlessUnknown[T any](w http.ResponseWriter, body T, err error) error {
	if errors.Is(err, alert.ErrUnknown) {
		return reply.Refuse(http.StatusNotFound, "%v", err)
	} else if err != nil {
		return err
	}
	return reply.JSON(w, body)
}

// deleteAlertsOf follows the deletion of all that some devices sent. It leaves only the events that end their alerts, which receivers need.
func (s *Server) deleteAlertsOf(ctx context.Context, devices []string) (store.DeleteResult, error) {
	before := time.Now()
	if _, err := s.alerts.Retire(ctx, devices...); err != nil && !errors.Is(err, alert.ErrUnknown) {
		return store.DeleteResult{}, err
	}
	if !slices.Contains(s.store.Streams(), event.Stream) {
		return store.DeleteResult{}, nil
	}
	return s.store.Delete(ctx, store.Deletion{Filter: store.Filter{Stream: event.Stream, Devices: devices, Until: before}, ColdLimit: store.SkipCold})
}

func (s *Server) exposeAlerts(e *exposition) {
	for _, r := range s.alerts.Rules() {
		const help = "Alerts, by whether they fire or have yet to last long enough."
		e.gauge("alerts", help, int64(r.Firing), "rule", r.Name, "state", "firing")
		e.gauge("alerts", help, int64(r.Pending), "rule", r.Name, "state", "pending")
		e.counter("alerts_fired", "Alerts that began to fire.", r.Fired, "rule", r.Name)
		e.counter("alerts_grouped", "Alerts that were past their rule's limit, and so were sent as a group.", r.Grouped, "rule", r.Name)
		e.counter("alert_old_records", "Records that met a rule's condition, and were taken for history.", r.TooOld, "rule", r.Name)
	}
	e.gauge("alert_mutes", "Mutes that are in force.", int64(len(s.alerts.Mutes())))
}
