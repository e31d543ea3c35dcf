package receiver

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"edgelog/internal/alert/event"
)

// A webhookBody is version 4 of what Alertmanager posts, so programs that were written for that can read it.
type webhookBody struct {
	Version           string            `json:"version"`
	GroupKey          string            `json:"groupKey"`
	TruncatedAlerts   int               `json:"truncatedAlerts"`
	Status            event.Status      `json:"status"`
	Receiver          string            `json:"receiver"`
	GroupLabels       map[string]string `json:"groupLabels"`
	CommonLabels      map[string]string `json:"commonLabels"`
	CommonAnnotations map[string]string `json:"commonAnnotations"`
	ExternalURL       string            `json:"externalURL"`
	Alerts            []webhookAlert    `json:"alerts"`
}

type webhookAlert struct {
	Status       event.Status      `json:"status"`
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL"`
	Fingerprint  string            `json:"fingerprint"`
}

// newWebhookBody makes each alert a group of its own. Receivers close a whole group when its status is resolved.
func newWebhookBody(notifier string, e *event.Event) webhookBody {
	labels, annotations := e.Labels(), e.Annotations()
	return webhookBody{
		Version: "4", GroupKey: fmt.Sprintf("{}:{fingerprint=%q}", e.Fingerprint), Status: e.Status, Receiver: notifier,
		GroupLabels: labels, CommonLabels: labels, CommonAnnotations: annotations, ExternalURL: e.Link,
		Alerts: []webhookAlert{{e.Status, labels, annotations, e.StartsAt.UTC(), e.EndsAt.UTC(), e.Link, e.Fingerprint}},
	}
}

func postJSON(ctx context.Context, to *endpoint, message any) error {
	body, err := marshal(message)
	if err == nil {
		_, err = to.send(ctx, request{contentType: "application/json", body: body})
	}
	return err
}

// marshal fails only for a time that JSON has no room for, and would fail again.
func marshal(message any) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, &Refusal{Reason: err.Error()}
	}
	return append(body, '\n'), nil
}
