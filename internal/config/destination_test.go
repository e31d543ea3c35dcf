package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/internal/testkit"
)

func TestBadForwardersAndNotifiersAreRefusedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"[forward.a]\nformat = 'json'":                                 ":1: [forward.a]: name the receiver",
		"[forward.a]\nurl = 'https://x/hush'":                          ":2: [forward.a]: say what the receiver takes",
		"[forward.a]\nurl = 'https://me:hush@x/v1/logs'":               ":2: take the user and password out",
		"[forward.a]\nurl = 'x/hush'":                                  ":2: write the URL like",
		"[forward.a]\nurl = 'https://x/…'":                             ":2: this URL was shortened",
		"[forward.a]\nurl = 'udp://x'\nformat = 'syslog'":              ":3: [forward.a]: syslog needs a url like",
		"[forward.a]\nurl = 'tcp://x'\nformat = 'loki'":                ":3: [forward.a]: the format loki needs an http",
		"[forward.a]\nurl = 'tcp://x'\nstart = 'oldest'":               `:3: [forward.a]: start: "oldest" is not one of`,
		"[forward.a]\nurl = 'tcp://x'\ndaily_limit = '5'":              ":3: a daily limit of 5 leaves no room",
		"[forward.a]\nurl = 'tls://x'\ndaily_limit = '5KB'":            ":3: [forward.a]: with TLS, daily_limit",
		"[forward.a]\nurl = 'tcp://x'\nca_file = 'ca.pem'":             ":3: [forward.a]: certificates are of no use",
		"[forward.'a/b']\nurl = 'tcp://x'":                             `:1: [forward."a/b"]: a name takes`,
		"[forward.a]\nurl_file = 'url'":                                "[forward.a]: say what the receiver takes",
		"[notify.a]\nurl = 'http://x'\nheaders.Authorization = 'hush'": ":3: [notify.a]: a secret belongs in a file",
		"[notify.a]\nurl = 'http://x'\ntoken_file = 'absent'":          "[notify.a]: cannot read the token",
		"[notify.a]\nurl = 'mqtt://x'":                                 ":2: [notify.a]: end the url with the topic",
		"[notify.a]\nurl = 'mqtt://x/+/{device}'":                      ":2: [notify.a]: the topic may have",
		"[notify.a]\nurl = 'mqtt://x/a'\nformat = 'slack'":             ":3: [notify.a]: the format slack needs an http",
		"[notify.a]\ncommand = ['true']\nurl = 'http://x'":             ":3: [notify.a]: a command takes no url",
		"[notify.a]\ncommand = ['echo hello']":                         "each argument a word of its own",
		"heartbeat = 'tcp://x/hush'":                                   ":1: heartbeat needs an http",
		"heartbeat = 'http://x/hush'\nheartbeat_file = 'url'":          ":2: give heartbeat or heartbeat_file",
	} {
		dir := t.TempDir()
		testkit.Check(t, os.WriteFile(filepath.Join(dir, "url"), []byte("https://x/hush\n"), 0o600))
		testkit.Check(t, os.WriteFile(filepath.Join(dir, "edgelog.toml"), []byte(text), 0o600))
		c, err := Load(map[string]string{"config": filepath.Join(dir, "edgelog.toml")})
		if err == nil {
			err = c.CheckSenders()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s\ngave %v, want %s", text, err, want)
		}
	}
}
