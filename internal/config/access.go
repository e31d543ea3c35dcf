package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"edgelog/internal/api/access"
)

const tokenEnv = "EDGELOG_TOKEN"

// A Token says where a secret is kept, and what its holder may do.
type Token struct {
	File    string   `toml:"file"`
	Rights  []string `toml:"rights"`
	Views   []string `toml:"views,omitempty"`
	Devices []string `toml:"devices,omitempty"`
}

// Token reads the token that commands send, and to which serve gives every right. It is empty if none is set.
func (c *Config) Token() (string, error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenEnv)), nil
	}
	return readToken(c.TokenFile)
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
	c.TLS.settle(resolve)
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
