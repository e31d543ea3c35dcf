package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"edgelog/cold"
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

// Access reads the keys of every tier, for cold.Options. A tier whose file cannot be read has none.
func (c *Config) Access() (shared cold.Keys, byURL map[string]cold.Access, err error) {
	shared, err = c.Keys()
	byURL = map[string]cold.Access{}
	for name, tier := range c.Cold {
		access := cold.Access{Keys: shared, StorageClass: tier.StorageClass}
		if name != DefaultTier && tier.KeysFile != "" {
			var own error
			access.Keys, own = readKeys(tier.KeysFile)
			err = errors.Join(err, own)
		}
		if _, taken := byURL[tier.URL.Canonical]; !taken || name != DefaultTier { // --cold may name another's URL
			byURL[tier.URL.Canonical] = access
		}
	}
	return shared, byURL, err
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
