package receiver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"edgelog/internal/alert/event"
	"edgelog/internal/config"
	"edgelog/internal/source/mqtt"
	"edgelog/internal/text/clip"
	"edgelog/internal/uplink"
)

const maxTopicValueBytes = 255

// publish sends a webhook's body at QoS 1. Alerts are too rare to be worth a standing connection and its pings.
func publish(ctx context.Context, l *link, notifier, gateway string, e *event.Event) error {
	payload, err := marshal(newWebhookBody(notifier, e))
	if err != nil {
		return err
	}
	u := l.to.URL.Reveal()
	broker := config.MQTTSource{ClientID: "edgelog-" + gateway + "-notify-" + notifier, Login: l.to.Login, TLS: l.to.TLS}
	if err := broker.URL.UnmarshalText([]byte(u.Scheme + "://" + u.Host)); err != nil {
		return err
	}
	ctx, cancel, err := l.begin(ctx, len(payload))
	if err != nil {
		return err
	}
	defer cancel()
	if err := mqtt.Publish(ctx, broker, fillTopic(strings.TrimPrefix(u.Path, "/"), e), payload); err != nil {
		return plain(ctx, err)
	}
	l.budget.Add(uplink.OnWire(len(payload)))
	return nil
}

func fillTopic(pattern string, e *event.Event) string {
	values := map[string]string{"{device}": e.Device, "{gateway}": e.Gateway, "{alertname}": e.Rule, "{status}": string(e.Status)}
	return config.TopicPlaceholder.ReplaceAllStringFunc(pattern, func(name string) string { return topicLevel(values[name]) })
}

// topicLevel keeps a value to one level, which is no wildcard and none of the broker's own.
// It spells what would break that as URLs do, so different values stay different.
func topicLevel(value string) string {
	var level strings.Builder
	for _, r := range clip.Valid(value, maxTopicValueBytes) {
		if unicode.IsPrint(r) && !strings.ContainsRune("/+#$%", r) {
			level.WriteRune(r)
			continue
		}
		for _, c := range []byte(string(r)) {
			fmt.Fprintf(&level, "%%%02X", c)
		}
	}
	return cmp.Or(level.String(), "_")
}
