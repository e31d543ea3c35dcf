package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"edgelog/internal/source/topic"
	"edgelog/internal/units"
)

// The variables that hold a password, where a source names no other place.
const (
	MQTTPasswordEnv  = "EDGELOG_MQTT_PASSWORD"
	KafkaPasswordEnv = "EDGELOG_KAFKA_PASSWORD"
)

// A Login names a user, and says where the password is kept.
type Login struct {
	Username     string `toml:"username,omitempty"`
	PasswordFile string `toml:"password_file,omitempty"`
	PasswordEnv  string `toml:"password_env,omitempty"`
}

func (l Login) check() error {
	switch {
	case l.PasswordFile != "" && l.PasswordEnv != "":
		return errors.New("give password_file or password_env, not both")
	case l.Username == "" && l != Login{}:
		return errors.New("a password needs a username")
	}
	return nil
}

// Password reads the password, by default from the given variable. It is empty if there is none.
func (l Login) Password(variable string) (string, error) {
	if l.Username == "" {
		return "", nil
	}
	if l.PasswordFile == "" {
		password := os.Getenv(cmp.Or(l.PasswordEnv, variable))
		if password == "" && l.PasswordEnv != "" { // not quoted: people put the password itself there
			return "", errors.New("the variable that password_env names is not set")
		}
		return password, nil
	}
	text, err := readText(l.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the password: %w", err)
	}
	password := strings.Trim(string(text), "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n") {
		return "", fmt.Errorf("%s must hold one line, the password", l.PasswordFile)
	}
	return password, nil
}

// ForClient reads the files: the CA that vouches for the server, and the client's own certificate.
func (t TLS) ForClient() (*tls.Config, error) {
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("give both cert_file and key_file, or neither")
	}
	own, err := t.Certificate()
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if own != nil {
		settings.Certificates = []tls.Certificate{*own}
	}
	settings.RootCAs, err = t.Authorities()
	return settings, err
}

// ForServer reads the files. With a CA, every client must show a certificate from it.
func (t TLS) ForServer() (*tls.Config, error) {
	settings, err := t.ForClient()
	if err == nil && settings.RootCAs != nil {
		settings.ClientCAs, settings.ClientAuth = settings.RootCAs, tls.RequireAndVerifyClientCert
	}
	return settings, err
}

// A BrokerURL is where an MQTT broker is.
type BrokerURL struct {
	Host     string // with the port
	TLS      bool
	Username string
}

// UnmarshalText reads a URL such as tcp://127.0.0.1:1883. Its errors never quote it, as it may hold a password.
func (b *BrokerURL) UnmarshalText(text []byte) error {
	spelled := string(text)
	if !strings.Contains(spelled, "://") {
		spelled = "tcp://" + spelled
	}
	invalid := errors.New("write the broker's URL like tcp://127.0.0.1:1883 or tls://broker.example.com:8883, with no password or path")
	u, err := url.Parse(spelled)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return invalid
	}
	if _, has := u.User.Password(); has {
		return errors.New("a password in the URL would show in ps and in status: put it in " + MQTTPasswordEnv + " or password_file")
	}
	*b = BrokerURL{Username: u.User.Username()}
	port := cmp.Or(u.Port(), "1883")
	switch u.Scheme {
	case "tcp", "mqtt":
	case "tls", "ssl", "mqtts":
		b.TLS, port = true, cmp.Or(u.Port(), "8883")
	default:
		return invalid
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return invalid
	}
	b.Host = net.JoinHostPort(u.Hostname(), port)
	return nil
}

func (b BrokerURL) String() string {
	u := url.URL{Scheme: "tcp", Host: b.Host}
	if b.TLS {
		u.Scheme = "tls"
	}
	if b.Username != "" {
		u.User = url.User(b.Username)
	}
	return u.String()
}

// MarshalText is the inverse of UnmarshalText.
func (b BrokerURL) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// A SyslogAddress is where to listen for syslog.
type SyslogAddress struct {
	Network string // udp, tcp, tls or unix; empty for both UDP and TCP
	Address string
}

// UnmarshalText reads HOST:PORT, also after udp://, tcp:// or tls://, or a socket's path, also after unix://.
func (a *SyslogAddress) UnmarshalText(text []byte) error {
	network, address, named := strings.Cut(string(text), "://")
	if !named {
		if network, address = "", network; strings.HasPrefix(address, "/") {
			network = "unix"
		}
	}
	*a = SyslogAddress{strings.ToLower(network), address}
	switch a.Network {
	case "unix":
		if address != "" {
			return nil
		}
	case "", "udp", "tcp", "tls":
		if new(Listen).UnmarshalText([]byte(address)) == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a syslog address: write it like :514 (UDP and TCP), udp://127.0.0.1:514, tcp://:514, tls://:6514 or unix:///dev/log", text)
}

func (a SyslogAddress) String() string { return strings.TrimPrefix(a.Network+"://"+a.Address, "://") }

// MarshalText is the inverse of UnmarshalText.
func (a SyslogAddress) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// The flags of the sources replace the file's sources of their kind. Several values are joined by commas.

func setSyslog(c *Config, text []byte) error {
	c.Sources.Syslog = nil
	for address := range strings.SplitSeq(string(text), ",") {
		var source SyslogSource
		if err := source.Listen.UnmarshalText([]byte(strings.TrimSpace(address))); err != nil {
			return err
		}
		c.Sources.Syslog = append(c.Sources.Syslog, source)
	}
	return nil
}

func setMQTT(c *Config, text []byte) error {
	c.Sources.MQTT = make([]MQTTSource, 1)
	return c.Sources.MQTT[0].URL.UnmarshalText(text)
}

func setMQTTTopics(c *Config, text []byte) error {
	if len(c.Sources.MQTT) != 1 {
		return errors.New("it needs one broker: add --mqtt tcp://127.0.0.1:1883")
	}
	source := &c.Sources.MQTT[0]
	source.Topics = nil
	for pattern := range strings.SplitSeq(string(text), ",") {
		pattern = strings.TrimSpace(pattern)
		if _, err := topic.Parse(pattern); err != nil {
			return err
		}
		source.Topics = append(source.Topics, pattern)
	}
	return nil
}

// A BatchSize bounds a batch of Kafka records.
type BatchSize struct{ Bytes int64 }

// UnmarshalText reads a size such as 4MiB.
func (b *BatchSize) UnmarshalText(text []byte) (err error) {
	if b.Bytes, err = units.ParseSize(string(text)); err == nil && (b.Bytes < 1<<20 || b.Bytes > 1<<30) {
		err = fmt.Errorf("max_batch cannot be %s: give from 1MiB to 1GiB", text)
	}
	return err
}

// MarshalText spells the size exactly.
func (b BatchSize) MarshalText() ([]byte, error) { return Memory(b).MarshalText() }
