package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"edgelog/internal/source/topic"
)

// CheckSources says what would keep a source from starting, short of trying it. It reads their secrets.
func (c *Config) CheckSources() error {
	s := &c.Sources
	if len(s.MQTT) == 1 && len(s.MQTT[0].Topics) == 0 { // a file that lacks them is refused earlier
		return fmt.Errorf("%w: --mqtt needs a topic, such as --mqtt-topic 'site/{type}/{device}/log'", ErrOverride)
	}
	if err := s.check(); err != nil {
		return fmt.Errorf("%w: %w", ErrOverride, err)
	}
	var problems []error
	read := func(title string, t TLS, login Login, variable string) {
		_, tlsErr := t.read()
		_, loginErr := login.Password(variable)
		if err := cmp.Or(tlsErr, loginErr); err != nil {
			problems = append(problems, fmt.Errorf("source %s: %w", title, err))
		}
	}
	ids := map[string]bool{}
	for _, m := range s.MQTT {
		read(m.Title(), m.TLS, m.User(), MQTTPasswordEnv)
		if id := m.URL.Host + "/" + m.ID(c.Gateway); ids[id] {
			problems = append(problems, fmt.Errorf("source %s: another source has the client id %q: give it its own client_id", m.Title(), m.ID(c.Gateway)))
		} else {
			ids[id] = true
		}
	}
	for _, k := range s.Kafka {
		read(k.Title(), k.TLS, k.Login, KafkaPasswordEnv)
	}
	for _, l := range s.Syslog {
		read(l.Title(), l.TLS, Login{}, "")
	}
	return errors.Join(problems...)
}

func (s *Sources) check() error {
	return cmp.Or(checkEach("mqtt", s.MQTT), checkEach("syslog", s.Syslog), checkEach("kafka", s.Kafka), checkEach("file", s.File),
		checkEach("journal", s.Journal))
}

type checkedSource interface {
	Title() string
	check() error
}

func checkEach[S checkedSource](kind string, sources []S) error {
	for i, s := range sources {
		err := s.check()
		if err == nil && slices.ContainsFunc(sources[:i], func(other S) bool { return other.Title() == s.Title() }) {
			err = fmt.Errorf(`an earlier source is also called %q: give this one its own name = "..."`, s.Title())
		}
		if err != nil && i > 0 {
			return fmt.Errorf("sources.%s, number %d: %w", kind, i+1, err)
		} else if err != nil {
			return fmt.Errorf("sources.%s: %w", kind, err)
		}
	}
	return nil
}

func (s MQTTSource) check() error {
	switch {
	case s.URL.Host == "":
		return errors.New(`name the broker, such as url = "tcp://127.0.0.1:1883"`)
	case len(s.Topics) == 0:
		return errors.New(`name the topics, such as topics = ["site/{type}/{device}/log"]`)
	case !slices.Contains([]string{"", "5", "3.1.1"}, s.Version):
		return fmt.Errorf(`%q is not a version: use "5" or "3.1.1", or leave the key out`, s.Version)
	case s.TLS != TLS{} && !s.URL.TLS:
		return errors.New("certificates are of no use without TLS: start the url with tls://")
	case s.Username != "" && s.URL.Username != "":
		return errors.New("the url and username both name a user: keep one")
	}
	for _, text := range s.Topics {
		if _, err := topic.Parse(text); err != nil {
			return err
		}
	}
	return cmp.Or(checkBinary(s.Binary, s.Reading), s.User().check(), s.Check())
}

func checkBinary(binary string, r Reading) error {
	switch {
	case !slices.Contains([]string{"", "cbor", "msgpack", "base64"}, binary):
		return fmt.Errorf(`%q is not a binary format: use "cbor", "msgpack" or "base64", or leave the key out`, binary)
	case binary != "" && r.Encoding != "":
		return errors.New("with an encoding every payload is text, so binary has no effect: keep one")
	}
	return nil
}

func (s SyslogSource) check() error {
	switch isTLS := s.Listen.Network == "tls"; {
	case s.Listen.Address == "":
		return errors.New(`say where to listen, such as listen = "127.0.0.1:514"`)
	case s.MaxConnections < 0:
		return errors.New("max_connections cannot be negative")
	case isTLS && (s.CertFile == "" || s.KeyFile == ""):
		return errors.New("syslog over TLS needs cert_file and key_file, under [[sources.syslog]]")
	case !isTLS && s.TLS != TLS{}:
		return errors.New("certificates are of no use without TLS: start listen with tls://")
	}
	return s.Check()
}

func (s KafkaSource) check() error {
	switch {
	case len(s.Brokers) == 0 || slices.Contains(s.Brokers, ""):
		return errors.New(`name the brokers, such as brokers = ["127.0.0.1:9092"]`)
	case slices.ContainsFunc(s.Brokers, func(broker string) bool { return strings.ContainsAny(broker, "/@, ") }):
		return errors.New(`write each broker as "HOST:PORT", with no scheme or user`)
	case len(s.Topics) == 0 || slices.Contains(s.Topics, ""):
		return errors.New(`name the topics, such as topics = ["logs"]`)
	case !slices.Contains([]string{"", "plain", "scram-sha-256", "scram-sha-512"}, strings.ToLower(s.SASL)):
		return fmt.Errorf("%q is not a SASL mechanism: use plain, scram-sha-256 or scram-sha-512", s.SASL)
	case (s.SASL == "") != (s.Username == ""):
		return errors.New(`a login needs both username and sasl, such as sasl = "scram-sha-256"`)
	case s.TLS != TLS{} && !s.UseTLS:
		return errors.New("certificates are of no use without TLS: set tls = true")
	}
	return cmp.Or(checkStart(s.Start), checkBinary(s.Binary, s.Reading), s.Login.check(), s.Check())
}

func (s FileSource) check() error {
	if len(s.Paths) == 0 || slices.Contains(s.Paths, "") {
		return errors.New(`name the files, such as paths = ["/var/log/app/*.log"]`)
	}
	for _, glob := range slices.Concat(s.Paths, s.Exclude) {
		if strings.Contains(glob, "**") {
			return fmt.Errorf("%q: ** is not supported: list each depth, such as /logs/*.log and /logs/*/*.log", glob)
		}
		for part := range strings.SplitSeq(glob, "/") {
			if _, err := filepath.Match(part, ""); err != nil {
				return fmt.Errorf("%q is not a glob: use *, ? and [a-z]", glob)
			}
		}
	}
	if s.Baud < 0 {
		return errors.New("baud cannot be negative")
	}
	return s.Check()
}

func (s JournalSource) check() error {
	if slices.Contains(s.Units, "") {
		return errors.New(`name each unit, such as units = ["mosquitto.service"]`)
	}
	isMatch := regexp.MustCompile(`^(\+$|[A-Z_][A-Z0-9_]*=)`).MatchString
	for _, match := range s.Matches {
		if !isMatch(match) {
			return fmt.Errorf(`%q is not a match: write FIELD=value, such as "_TRANSPORT=kernel", or "+" between alternatives`, match)
		}
	}
	return cmp.Or(checkStart(s.Start), s.Check())
}

func checkStart(start string) error {
	if !slices.Contains([]string{"", "earliest", "latest"}, start) {
		return fmt.Errorf(`%q is not a start: use "earliest" or "latest"`, start)
	}
	return nil
}
