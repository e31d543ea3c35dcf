package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"edgelog/internal/access"
)

const tokenEnv = "EDGELOG_TOKEN"

// A Token says where a secret is kept, and what its holder may do.
type Token struct {
	File    string   `toml:"file"`
	Rights  []string `toml:"rights"`
	Views   []string `toml:"views,omitempty"`
	Devices []string `toml:"devices,omitempty"`
}

// TLS names the files with which serve proves who it is, and with which commands check that.
type TLS struct {
	CertFile string `toml:"cert_file,omitempty"`
	KeyFile  string `toml:"key_file,omitempty"`
	CAFile   string `toml:"ca_file,omitempty"`
}

// Token reads the token that commands send, and to which serve gives every right. It is empty if none is set.
func (c *Config) Token() (string, error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenEnv)), nil
	}
	return readToken(c.TokenFile)
}

func readToken(path string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	words := strings.Fields(string(text))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one word, the token", path)
	}
	return words[0], nil
}

// Grants reads every token that serve accepts.
func (c *Config) Grants() (access.Tokens, error) {
	tokens := access.Tokens{}
	if token, err := c.Token(); err != nil {
		return nil, err
	} else if token != "" {
		tokens.Add(token, &access.Grant{Rights: access.All})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tokens)) {
		token, err := readToken(c.Tokens[name].File)
		if err != nil {
			return nil, fmt.Errorf("tokens.%s: %w", name, err)
		}
		if !tokens.Add(token, c.Tokens[name].grant(name)) {
			return nil, fmt.Errorf("tokens.%s has the same secret as another token: give each its own", name)
		}
	}
	return tokens, nil
}

func (t Token) grant(name string) *access.Grant {
	grant := &access.Grant{Name: name, Views: t.Views, Devices: t.Devices}
	for _, right := range t.Rights {
		grant.Rights |= access.ParseRight(right)
	}
	if grant.Has(access.Admin) { // it could send the records elsewhere and read them there
		grant.Rights = access.All
	}
	return grant
}

func (t Token) check() error {
	for _, right := range t.Rights {
		if access.ParseRight(right) == 0 {
			return fmt.Errorf("%q is not a right: use write, read or admin", right)
		}
	}
	switch grant := t.grant(""); {
	case t.File == "":
		return errors.New(`name the file that holds it, such as file = "shippers.token"`)
	case grant.Rights == 0:
		return errors.New(`say what it may do, such as rights = ["read"]`)
	case t.Views != nil && len(t.Views) == 0, t.Devices != nil && len(t.Devices) == 0:
		return errors.New("an empty list of views or devices could mean none or all: name some, or leave the key out")
	case grant.Confined() && grant.Rights != access.Read:
		return errors.New(`a token that is confined to views or devices can only read: set rights = ["read"]`)
	}
	return nil
}

// settleAccess checks the tokens of a file, and passes the names of their files through resolve.
func (c *Config) settleAccess(resolve func(*string)) error {
	for _, name := range []*string{&c.TLS.CertFile, &c.TLS.KeyFile, &c.TLS.CAFile} {
		resolve(name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tokens)) {
		token := c.Tokens[name]
		if err := token.check(); err != nil {
			return fmt.Errorf("tokens.%s: %w", name, err)
		}
		for _, view := range token.Views {
			if _, ok := c.Views[view]; !ok {
				return fmt.Errorf("tokens.%s: there is no view %q: define it as [views.%[2]s]", name, view)
			}
		}
		resolve(&token.File)
		c.Tokens[name] = token
	}
	return nil
}

// Certificate reads what serve shows to its clients. It is nil if serve speaks plain HTTP.
func (t TLS) Certificate() (*tls.Certificate, error) {
	if t.CertFile == "" && t.KeyFile == "" {
		return nil, nil
	}
	if t.CertFile == "" || t.KeyFile == "" {
		return nil, errors.New("TLS needs a certificate and its key: give both --tls-cert and --tls-key, or tls.cert_file and tls.key_file")
	}
	chain, err := readText(t.CertFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the TLS certificate: %w", err)
	}
	key, err := readText(t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the TLS key: %w", err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key, as PEM with no password: %w", t.CertFile, t.KeyFile, err)
	}
	return &pair, nil
}

// Authorities reads whom commands trust to vouch for a gateway. It is nil for the system's own list.
func (t TLS) Authorities() (*x509.CertPool, error) {
	if t.CAFile == "" {
		return nil, nil
	}
	text, err := readText(t.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA's certificate: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate as PEM: convert it with 'openssl x509 -inform der'", t.CAFile)
	}
	return pool, nil
}
