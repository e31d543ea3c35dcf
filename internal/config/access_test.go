package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesInTokensAreRefused(t *testing.T) {
	const start = "[tokens.a]\nfile = 'a'\n"
	t.Setenv(tokenEnv, "")
	for text, cause := range map[string]string{
		start:                           "say what it may do",
		start + "rights = ['reed']":     "not a right",
		"[tokens.a]\nrights = ['read']": "name the file",
		start + "rights = ['read']\ndevices = []":                               "none or all",
		start + "rights = ['read']\nviews = ['pmups']":                          "no view",
		start + "rights = ['admin']\ndevices = ['x']":                           "can only read",
		start + "rights = ['read']\n[tokens.b]\nfile = 'a'\nrights = ['admin']": "same secret",
		"[tokens.a]\nfile = 'empty'\nrights = ['read']":                         "one word",
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"a": "secret", "empty": "\n", "c.toml": text} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		c, err := Load(map[string]string{"config": filepath.Join(dir, "c.toml")})
		if err == nil {
			_, err = c.Grants()
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v; want %q", text, err, cause)
		}
	}
}
