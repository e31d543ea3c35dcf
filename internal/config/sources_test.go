package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"edgelog/internal/config"
)

func loadSources(t *testing.T, text string, flags map[string]string) (*config.Config, error) {
	flags["config"] = filepath.Join(t.TempDir(), "edgelog.toml")
	if err := os.WriteFile(flags["config"], []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(flags)
	if err != nil {
		return nil, err
	}
	return cfg, cfg.CheckSources()
}

func TestBadSourcesAreExplainedWithoutTheirSecrets(t *testing.T) {
	const mqtt = "[[sources.mqtt]]\nurl = 'tcp://localhost'\ntopics = ['a']\n"
	for text, want := range map[string]string{
		"[[sources.mqtt]]\nurl = 'tcp://me:hunter2@localhost'":               ":2: a password in the URL",
		"[[sources.mqtt]]\nurl = 'tcp://me:hunter2/%@localhost'":             ":2: write the broker's URL like",
		"[[sources.mqtt]]\nurl = 'localhost'":                                "name the topics",
		"[[sources.mqtt]]\nurl = 'localhost'\ntopics = ['a#']":               ":3: sources.mqtt: in the topic",
		mqtt + "password = 'hunter2'":                                        `:4: unknown key "sources.mqtt.password"`,
		mqtt + "username = 'me'\npassword_env = 'hunter2'":                   "is not set",
		mqtt + "ca_file = 'ca.pem'":                                          "start the url with tls://",
		mqtt + "format = 'xml'":                                              ":4: sources.mqtt: unknown format",
		mqtt + mqtt:                                                          "its own name",
		"[[sources.syslog]]\nlisten = '514'":                                 ":2: \"514\" is not a syslog address",
		"[[sources.syslog]]\nlisten = 'tls://:6514'":                         "needs cert_file and key_file",
		"[[sources.kafka]]\nbrokers = ['me:hunter2@k:9092']\ntopics = ['a']": "HOST:PORT",
		"[[sources.file]]\npaths = ['/logs/**/*.log']":                       "list each depth",
		"[[sources.file]]\npaths = ['/logs/[a']":                             "not a glob",
	} {
		if _, err := loadSources(t, text, map[string]string{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot %v\nwant %s", text, err, want)
		}
	}
}

func TestSourcesAreShownAsTheyLoad(t *testing.T) {
	t.Setenv(config.MQTTPasswordEnv, "hunter2")
	cfg, err := loadSources(t, `[[sources.syslog]]
listen = ":514"
[[sources.kafka]]
brokers = ["k:9092"]
topics = ["logs"]
max_batch = "8MiB"
[[sources.file]]
paths = ["logs/*"]
timezone = "Europe/Berlin"`, map[string]string{"syslog": "udp://127.0.0.1:5514,/run/log", "mqtt": "mqtts://me@broker", "mqtt-topic": "a/{device},b"})
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := cfg.TOML()
	again, err := loadSources(t, string(shown), map[string]string{})
	if err != nil || !reflect.DeepEqual(again.Sources, cfg.Sources) || strings.Contains(string(shown), "hunter2") ||
		len(cfg.Sources.Syslog) != 2 || cfg.Sources.MQTT[0].Title() != "tls://me@broker:8883" {
		t.Errorf("%v\n%s", err, shown)
	}
}
