package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"

	"edgelog/internal/alert"
	"edgelog/internal/text/typo"
)

// A PageURL is where people reach the web page.
type PageURL struct{ URL string }

// UnmarshalText reads a URL such as https://plant-7.example.com:9480/.
func (p *PageURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.Fragment != "" {
		return errors.New(`page_url is like "https://plant-7.example.com:9480/", with no password`)
	}
	u.Path = cmp.Or(u.Path, "/")
	p.URL = u.String()
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (p PageURL) MarshalText() ([]byte, error) { return []byte(p.URL), nil }

// AlertSettings are the settings that concern the alert rules.
func (c *Config) AlertSettings() alert.Settings {
	return alert.Settings{Gateway: c.Gateway, PageURL: cmp.Or(c.PageURL.URL, c.ownPageURL()), Rules: c.Alerts}
}

// ownPageURL guesses the page's address from where serve listens.
func (c *Config) ownPageURL() string {
	host, port, _ := net.SplitHostPort(c.Listen.Address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	page := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/"}
	if c.TLS.CertFile != "" {
		page.Scheme = "https"
	}
	return page.String()
}

func (c *Config) checkAlerts() error {
	if len(c.Alerts) > alert.MaxRules {
		return fmt.Errorf("there may be %d [alerts] tables at most", alert.MaxRules)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Alerts)) {
		if err := c.Alerts[name].Check(name); err != nil {
			return fmt.Errorf("[alerts.%s]: %w", name, err)
		}
	}
	notifiers := slices.Sorted(maps.Keys(c.Notifiers))
	for _, name := range slices.Sorted(maps.Keys(c.Alerts)) {
		for _, notifier := range c.Alerts[name].Notify {
			if !slices.Contains(notifiers, notifier) {
				return &keyError{[]string{"alerts", name, "notify"},
					fmt.Sprintf("[alerts.%s]: notify names %q, and there is no [notify.%[2]s] table%s", name, notifier, typo.Suggest(notifier, notifiers))}
			}
		}
	}
	return nil
}

// alertQuestions lists the rules that are valid, but may never be heard of.
func (c *Config) alertQuestions() (questions []string) {
	if len(c.Alerts) > 0 && len(c.Notifiers) == 0 {
		questions = append(questions, "there is no [notify.NAME] table, so alerts are only listed, and sent to nobody")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Alerts)) {
		stream := c.Alerts[name].Stream
		if suggestion := typo.Suggest(stream, c.StreamNames()); stream != "" && suggestion != "" && !slices.Contains(c.StreamNames(), stream) {
			questions = append(questions, fmt.Sprintf("[alerts.%s] watches the stream %s, which has no settings%s", name, stream, suggestion))
		}
	}
	return questions
}
