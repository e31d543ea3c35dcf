package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A SecretURL may have a secret in its path or query, as Slack's have. Only Reveal gives those.
type SecretURL struct{ text string }

const hiddenPath = "/…"

// UnmarshalText reads a URL. Its errors never quote it.
func (s *SecretURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Scheme == "" || u.Hostname() == "" || strings.Contains(string(text), "#") {
		return errors.New("write the URL like https://logs.example.com/path, with no # in it")
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return errors.New("the URL's port must be from 1 to 65535")
	}
	if u.User != nil {
		return errors.New("take the user and password out of the URL, and give username and password_file")
	}
	if u.Path == hiddenPath {
		return errors.New("this URL was shortened by 'edgelog config show': put its path back")
	}
	s.text = string(text)
	return nil
}

// MarshalText hides the path and the query.
func (s SecretURL) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s SecretURL) String() string {
	u := s.Reveal()
	if s.text == "" {
		return ""
	} else if u.RequestURI() == "/" {
		return u.Scheme + "://" + u.Host
	}
	return u.Scheme + "://" + u.Host + hiddenPath
}

// Reveal gives the whole URL. Keep it out of messages.
func (s SecretURL) Reveal() *url.URL {
	u, _ := url.Parse(s.text) // UnmarshalText has checked it
	return u
}

// IsTLS reports whether connections to the URL are encrypted.
func (s SecretURL) IsTLS() bool {
	return slices.Contains([]string{"https", "tls", "mqtts"}, s.Reveal().Scheme)
}

// IsHTTP reports whether the URL starts with http:// or https://.
func (s SecretURL) IsHTTP() bool {
	return slices.Contains([]string{"http", "https"}, s.Reveal().Scheme)
}

// A Destination says where a forwarder or a notifier sends, and how it proves who it is.
type Destination struct {
	URL       SecretURL         `toml:"url,omitempty"`
	URLFile   string            `toml:"url_file,omitempty"`
	TokenFile string            `toml:"token_file,omitempty"`
	Headers   map[string]string `toml:"headers,omitempty"`
	Login
	TLS
}

var (
	headerName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	senderName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
)

// check looks at what needs no file. The URL is still empty if a file has it.
func (d Destination) check() error {
	hasURL := d.URL != SecretURL{}
	switch {
	case !hasURL && d.URLFile == "":
		return errors.New(`name the receiver, such as url = "https://logs.example.com/path"`)
	case hasURL && d.URLFile != "":
		return errors.New("give url or url_file, not both")
	case d.TokenFile != "" && d.Username != "":
		return errors.New("give token_file or username, not both")
	case hasURL && !d.URL.IsTLS() && d.TLS != TLS{}:
		return errors.New("certificates are of no use without TLS: start the url with https://, tls:// or mqtts://")
	case hasURL && !d.URL.IsHTTP() && (d.TokenFile != "" || len(d.Headers) > 0):
		return errors.New("token_file and headers need an http:// or https:// url")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		if !headerName.MatchString(name) || strings.ContainsFunc(d.Headers[name], func(r rune) bool { return r < ' ' || r == 0x7f }) {
			return fmt.Errorf("the header %q needs a name of letters, digits and dashes, and a value of one line", name)
		}
		if strings.EqualFold(name, "Authorization") {
			return errors.New("a secret belongs in a file: give token_file, or username and password_file, and no Authorization header")
		}
	}
	return d.Login.check()
}

func (d *Destination) settle(resolve func(*string)) {
	resolve(&d.URLFile)
	resolve(&d.TokenFile)
	resolve(&d.PasswordFile)
	d.TLS.settle(resolve)
}

// readFiles fills in the URL from its file, and makes sure that the other files can be read.
func (d *Destination) readFiles() error {
	if d.URLFile != "" {
		text, err := readText(d.URLFile)
		if err != nil {
			return fmt.Errorf("cannot read the URL: %w", err)
		}
		if err := d.URL.UnmarshalText([]byte(strings.TrimSpace(string(text)))); err != nil {
			return fmt.Errorf("%s: %w", d.URLFile, err)
		}
		d.URLFile = ""
	}
	_, tlsErr := d.read()
	_, _, secretErr := d.Header()
	return cmp.Or(tlsErr, secretErr)
}

// Header gives the headers of a request, and the token or password that went into them. It reads that
// from its file each time, so renewing it needs no reload.
func (d Destination) Header() (header http.Header, secret string, err error) {
	header = http.Header{}
	for name, value := range d.Headers {
		header.Set(name, value)
	}
	switch {
	case d.TokenFile != "":
		secret, err = readToken(d.TokenFile)
		header.Set("Authorization", "Bearer "+secret)
	case d.Username != "":
		secret, err = d.Password("")
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(d.Username+":"+secret)))
	}
	return header, secret, err
}

// checkNamed checks each table of a kind, in order of name.
func checkNamed[T any](kind string, tables map[string]T, check func(T) error) error {
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if !senderName.MatchString(name) {
			return fmt.Errorf("[%s.%q]: a name takes up to 64 letters, digits, dashes, dots and underscores", kind, name)
		}
		if err := check(tables[name]); err != nil {
			return fmt.Errorf("[%s.%s]: %w", kind, name, err)
		}
	}
	return nil
}

// checkSenders looks at the forwarders, the notifiers and the heartbeat, and reads no file.
func (c *Config) checkSenders() error {
	if len(c.Forwarders) > maxForwarders || len(c.Notifiers) > maxNotifiers {
		return fmt.Errorf("there may be %d [forward] tables and %d [notify] tables at most", maxForwarders, maxNotifiers)
	}
	return cmp.Or(checkNamed("forward", c.Forwarders, Forwarder.check), checkNamed("notify", c.Notifiers, Notifier.check), c.Heartbeat.check())
}

func (c *Config) settleSenders(resolve func(*string)) {
	for name, f := range c.Forwarders {
		f.settle(resolve)
		c.Forwarders[name] = f
	}
	for name, n := range c.Notifiers {
		n.settle(resolve)
		c.Notifiers[name] = n
	}
	resolve(&c.HeartbeatFile)
}

// CheckSenders says what would keep a forwarder, a notifier or the heartbeat from sending, short of trying it.
// It reads their secrets.
func (c *Config) CheckSenders() error {
	_, heartbeatErr := c.Heartbeat.Load()
	return errors.Join(heartbeatErr,
		checkNamed("forward", c.Forwarders, func(f Forwarder) error { _, err := f.Load(); return err }),
		checkNamed("notify", c.Notifiers, func(n Notifier) error { _, err := n.Load(); return err }))
}
