package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"edgelog/cold"
)

const defaultListen = "127.0.0.1:9480"

// Listen is a TCP address.
type Listen struct{ Address string }

// UnmarshalText reads HOST:PORT.
func (l *Listen) UnmarshalText(text []byte) error {
	_, port, _ := net.SplitHostPort(string(text))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%q is not an address: write it like %s", text, defaultListen)
	}
	l.Address = string(text)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (l Listen) MarshalText() ([]byte, error) { return []byte(l.Address), nil }

// ColdURL names a cold tier.
type ColdURL struct{ Canonical string }

// UnmarshalText reads an s3, oss or file URL.
func (u *ColdURL) UnmarshalText(text []byte) error {
	canonical, err := cold.ParseURL(string(text))
	u.Canonical = canonical
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (u ColdURL) MarshalText() ([]byte, error) { return []byte(u.Canonical), nil }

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
