package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"edgelog/cold"
	"edgelog/internal/roots"
)

// Keys reads the default tier's keys: from the environment if it has them, else from its keys file.
// They also serve any URL that has none of its own.
func (c *Config) Keys() (cold.Keys, error) {
	path := c.Cold[DefaultTier].KeysFile
	if keys := keysFrom(os.Getenv); keys.ID != "" || path == "" {
		return keys, nil
	}
	return readKeys(path)
}

// ColdOptions say how to reach the tiers, with no cache. A tier whose file of keys cannot be read has none.
func (c *Config) ColdOptions() (cold.Options, error) {
	shared, err := c.Keys()
	byURL := map[string]cold.Access{}
	for name, tier := range c.Cold {
		access := cold.Access{Keys: shared, StorageClass: tier.StorageClass, EncryptTo: tier.EncryptTo, AllowPlain: tier.AllowPlain}
		if name != DefaultTier && tier.KeysFile != "" {
			var own error
			access.Keys, own = readKeys(tier.KeysFile)
			err = errors.Join(err, own)
		}
		if _, taken := byURL[tier.URL.Canonical]; !taken || name != DefaultTier { // --cold may name another's URL
			byURL[tier.URL.Canonical] = access
		}
	}
	identity, identityErr := c.Identity()
	options := cold.Options{Keys: shared, Access: byURL, EncryptTo: c.Cold[DefaultTier].EncryptTo, Identity: identity, BeforeTLS: roots.Load}
	return options, errors.Join(err, identityErr)
}

// Identity reads the recovery keys of every identity_file, as the text of one such file. It is empty if there is none.
func (c *Config) Identity() (string, error) {
	paths := []string{c.IdentityFile}
	for _, tier := range c.Cold {
		paths = append(paths, tier.IdentityFile)
	}
	var joined strings.Builder
	for _, path := range paths {
		if path == "" {
			continue
		}
		if strings.HasPrefix(path, "AGE-SECRET-KEY-") || strings.Contains(path, "/AGE-SECRET-KEY-") {
			return "", errors.New("give the name of the recovery key's file, and not the key itself")
		}
		text, err := readText(path)
		if err != nil {
			return "", fmt.Errorf("cannot read the recovery key: %w", err)
		}
		if err := cold.CheckIdentities(string(text)); err != nil {
			return "", fmt.Errorf("cannot use %s as a recovery key: %w", path, err)
		}
		joined.Write(text)
		joined.WriteByte('\n')
	}
	return joined.String(), nil
}

func readKeys(path string) (cold.Keys, error) {
	text, err := readText(path)
	if err != nil {
		return cold.Keys{}, fmt.Errorf("cannot read the cold tier's keys: %w", err)
	}
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.ToUpper(strings.TrimSpace(name))
		if _, again := values[name]; again && strings.HasPrefix(name, "AWS_") {
			return cold.Keys{}, fmt.Errorf("%s sets %s twice: keep one pair of keys in it", path, name)
		}
		values[name] = strings.Trim(value, "\"' \t\r\n")
	}
	keys := keysFrom(func(name string) string { return values[name] })
	if keys.ID == "" || keys.Secret == "" {
		return cold.Keys{}, fmt.Errorf("%s needs the lines AWS_ACCESS_KEY_ID=... and AWS_SECRET_ACCESS_KEY=... to reach the cold tier", path)
	}
	return keys, nil
}

func keysFrom(get func(name string) string) cold.Keys {
	return cold.Keys{ID: get("AWS_ACCESS_KEY_ID"), Secret: get("AWS_SECRET_ACCESS_KEY"), Token: get("AWS_SESSION_TOKEN")}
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
