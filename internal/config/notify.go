package config

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode"
)

const (
	maxNotifiers = 32

	defaultHeartbeatPeriod = 5 * time.Minute
)

// TopicPlaceholder matches what a notifier fills in in an MQTT topic.
var TopicPlaceholder = regexp.MustCompile(`\{(device|gateway|alertname|status)\}`)

// A Notifier tells somebody of alerts.
type Notifier struct {
	Destination
	Format  string   `toml:"format,omitempty"`
	Command []string `toml:"command,omitempty"`
}

// Load returns the settings with the URL read from its file, and the format filled in.
// That is "mqtt" or "command" for those, which both send a webhook's body.
func (n Notifier) Load() (Notifier, error) {
	if err := n.readFiles(); err != nil {
		return n, err
	}
	if err := n.check(); err != nil {
		return n, err
	}
	switch {
	case len(n.Command) > 0:
		n.Format = "command"
		if _, err := exec.LookPath(n.Command[0]); err != nil {
			return n, fmt.Errorf("the command's first word must be a program, and each argument a word of its own: %w", err)
		}
	case !n.URL.IsHTTP():
		n.Format = "mqtt"
	}
	n.Format = cmp.Or(n.Format, "webhook")
	return n, nil
}

func (n Notifier) check() error {
	if err := checkChoice("format", n.Format, "webhook", "alertmanager", "ntfy", "slack"); err != nil {
		return err
	}
	isWebhook := cmp.Or(n.Format, "webhook") == "webhook"
	if len(n.Command) > 0 {
		if !isWebhook || !reflect.ValueOf(n.Destination).IsZero() {
			return errors.New("a command takes no url, format or other key")
		}
		return nil
	}
	if err := n.Destination.check(); err != nil || n.URLFile != "" || n.URL.IsHTTP() {
		return err
	}
	u := n.URL.Reveal()
	topic := strings.TrimPrefix(u.Path, "/")
	switch rest := TopicPlaceholder.ReplaceAllString(topic, ""); {
	case u.Scheme != "mqtt" && u.Scheme != "mqtts":
		return errors.New("the url must start with http://, https://, mqtt:// or mqtts://")
	case !isWebhook:
		return fmt.Errorf("the format %s needs an http:// or https:// url", n.Format)
	case topic == "" || u.RawQuery != "":
		return errors.New("end the url with the topic, as in mqtt://127.0.0.1:1883/alarms/{device}")
	case strings.ContainsAny(rest, "+#{}") || strings.ContainsFunc(rest, unicode.IsControl):
		return errors.New("the topic may have {device}, {gateway}, {alertname} and {status}, but no other braces and no wildcard")
	}
	return nil
}

func (n *Notifier) settle(resolve func(*string)) {
	n.Destination.settle(resolve)
	if len(n.Command) > 0 && strings.Contains(n.Command[0], "/") { // a bare name is looked for in PATH
		resolve(&n.Command[0])
		if !strings.Contains(n.Command[0], "/") {
			n.Command[0] = "./" + n.Command[0]
		}
	}
}

// Heartbeat is a URL that serve asks for regularly, so that an outside service notices when it stops.
type Heartbeat struct {
	HeartbeatURL   SecretURL `toml:"heartbeat,omitempty"`
	HeartbeatFile  string    `toml:"heartbeat_file,omitempty"`
	HeartbeatEvery Age       `toml:"heartbeat_every,omitempty"`
}

// IsSet reports whether there is a heartbeat.
func (h Heartbeat) IsSet() bool { return h.HeartbeatURL != SecretURL{} || h.HeartbeatFile != "" }

// Period is the time between heartbeats.
func (h Heartbeat) Period() time.Duration {
	return cmp.Or(h.HeartbeatEvery.Span, defaultHeartbeatPeriod)
}

// Load gives where the heartbeat goes, with the URL read from its file.
func (h Heartbeat) Load() (Destination, error) {
	to := Destination{URL: h.HeartbeatURL, URLFile: h.HeartbeatFile}
	if err := to.readFiles(); err != nil {
		return to, fmt.Errorf("heartbeat_file: %w", err)
	}
	return to, Heartbeat{HeartbeatURL: to.URL}.check()
}

func (h Heartbeat) check() error {
	switch hasURL := (h.HeartbeatURL != SecretURL{}); {
	case hasURL && h.HeartbeatFile != "":
		return errors.New("give heartbeat or heartbeat_file, not both")
	case hasURL && !h.HeartbeatURL.IsHTTP():
		return errors.New("heartbeat needs an http:// or https:// URL")
	case h.Period() < time.Second:
		return errors.New("heartbeat_every must be at least 1s")
	}
	return nil
}
