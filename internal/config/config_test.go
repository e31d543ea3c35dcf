package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
)

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "edgelog.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, flags map[string]string) *Config {
	cfg, err := Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	path := save(t, "\ufeffdata = 'db'\r\ngateway = 'file'\r\nmemory = '40MiB'\r\n[streams.logs]\r\nhot_window = '1y'\r\nindex = ['id']\r\n")
	t.Setenv("EDGELOG_GATEWAY", "environment")
	t.Setenv("EDGELOG_MEMORY", "50MiB")
	cfg := load(t, map[string]string{"config": path, "gateway": "flag"})
	if cfg.Gateway != "flag" || cfg.Memory.Bytes != 50<<20 || cfg.HotWindow() != 365*24*time.Hour || cfg.Listen.Address != defaultListen ||
		cfg.Data != filepath.Join(filepath.Dir(path), "db") || !reflect.DeepEqual(cfg.StoreOptions().Streams["logs"].Index, []string{"id"}) {
		t.Errorf("got %+v", cfg)
	}

	text, err := cfg.TOML()
	if err != nil {
		t.Fatal(err)
	}
	again := load(t, map[string]string{"config": save(t, string(text)), "gateway": "flag"})
	if again.File = cfg.File; !reflect.DeepEqual(again, cfg) {
		t.Errorf("what was shown reads back as %+v:\n%s", again, text)
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nretention = '1y'":                       `:2: unknown key "retention"`,
		"[streams.logs]\n\nhot = '1d'":             `:3: unknown key "streams.logs.hot"`,
		"[streams.logs]\nhot_window = 'a month'":   `:2: "a month" is not a duration`,
		"[streams.logs]\nhot_window = 30":          `:2: "30" is not a duration`,
		"\nmemory = '1MiB'":                        `:2: 1MiB is too little`,
		"\nmemory = 64":                            `:2: 64 is too little`,
		"keywords = [\n'a',\n]\nlisten = 9480\n\n": `:4: "9480" is not an address`,
		"gateway = 7":                              `:1: gateway takes text in quotes`,
		"memory = [1]":                             `:1: memory takes text in quotes`,
		"[streams.logs]\nindex = 'a'":              `index takes a list`,
		"cold = 'file:///x'":                       `:1: cold takes a table`,
		"[cold]\ndefault = 'file:///x'":            `default takes a table`,
		"streams = 'logs'":                         `:1: streams takes a table`,
		"\nlisten = '9480'":                        `:2: "9480" is not an address`,
		"[cold.default]\nurl = 'ftp://x'":          `:2: `,
		"[alerts]\nwhen = 'a'":                     `:2: each table needs a name of its own, as in [alerts.NAME]`,
		"[[alerts]]\nwhen = 'a'":                   `:1: each table needs a name of its own, as in [alerts.NAME]`,
		"[alerts.a]\nmatch = 'msg'":                `:2: [alerts.a]: match: line 1, column 1: this is a value and not a condition`,
		"alerts.a = { match = 'x', notify = ['ops'] }\nalerts.b = { match = 'x', notify = ['opps'] }\nnotify.ops.url = 'http://h/'": `:2: [alerts.b]: notify names "opps", and there is no [notify.opps] table; did you mean "ops"?`,
		"alerts.a = { match = 'x', notify = ['ops'] }\nalerts.b = { match = 'x y' }\nnotify.ops.url = 'http://h/'":                  `:2: [alerts.b]: match: `,
		"\n\ngateway = plant": `:3: `,
	} {
		if _, err := Load(map[string]string{"config": save(t, text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %s", text, err, want)
		}
	}
}

func TestBadOverridesNameTheirSource(t *testing.T) {
	t.Setenv("EDGELOG_HOT_WINDOW", "soon")
	if _, err := Load(map[string]string{"config": save(t, "")}); !errors.Is(err, ErrOverride) || !strings.Contains(err.Error(), "EDGELOG_HOT_WINDOW") {
		t.Errorf("got %v", err)
	}
	if _, err := Load(map[string]string{"config": save(t, ""), "data": ""}); !errors.Is(err, ErrOverride) || !strings.Contains(err.Error(), "--data") {
		t.Errorf("got %v", err)
	}
}

func TestKeysFile(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	var cfg Config
	for _, text := range []string{
		"export AWS_ACCESS_KEY_ID=id\nexport AWS_SECRET_ACCESS_KEY='se=cret'\n",
		"[default]\r\naws_access_key_id = id\r\naws_secret_access_key = se=cret",
	} {
		cfg.Cold = map[string]Tier{DefaultTier: {KeysFile: save(t, text)}}
		if keys, err := cfg.Keys(); err != nil || keys != (cold.Keys{ID: "id", Secret: "se=cret"}) {
			t.Errorf("%q: got %v, %v", text, keys, err)
		}
	}
	cfg.Cold[DefaultTier] = Tier{KeysFile: save(t, "id:hunter2")}
	if _, err := cfg.Keys(); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v; want an error that does not quote the file", err)
	}
}
