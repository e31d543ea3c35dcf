package main

import (
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/config"
)

// meanings explains the keys at the top of the file.
var meanings = map[string]string{
	"data":          "The [data folder](#the-data-folder)",
	"listen":        "The address of the [HTTP API](http.md); `127.0.0.1:9480` by default",
	"gateway":       "Starts the names of this gateway's cold objects; by default its name at a [hub](hub.md), or else the host name",
	"memory":        "The budget of resident memory; `64MiB` by default, and at least `32MiB`",
	"token_file":    "A file with the [token](access.md) that has every right. `EDGELOG_TOKEN` gives the token itself",
	"identity_file": "A file with recovery keys, with which to read [encrypted](encryption.md) objects of any gateway",
	"keywords":      "Words that are always [indexed](indexes.md); by default `timeout`, `panic`, `watchdog` and ten more",
	"disk":          "The folder's [budget](retention.md); by default, all but a reserve for the system",
	"when_full":     "`refuse`, the default, or `drop-oldest`: see " + see("retention.md"),
	"upload_rate":   "Bounds [uploads](cold.md), as in `100KiB/s`",
	"merge_rate":    "Bounds [merges](cold.md) likewise",

	"page_url":        "The address at which people reach the page, for the links in [alerts](alerts.md); by default, guessed from `listen`",
	"heartbeat":       "A URL that `serve` asks for [regularly](notifiers.md#noticing-a-dead-gateway)",
	"heartbeat_file":  "A file with that URL",
	"heartbeat_every": "How often; `5m` by default",
}

// flagKeys says which key each flag, and its variable, overrides.
var flagKeys = map[string]string{
	"tls-cert": "tls.cert_file", "tls-key": "tls.key_file", "ca-file": "tls.ca_file", "cold": "cold.default.url", "identity": "identity_file",
	"hub": "hub.url", "hub-invite-file": "hub.invite_file",
	"hot-window": "streams.logs.hot_window", "upload-after": "streams.logs.upload_after", "retention": "streams.logs.retention",
	"syslog": "sources.syslog", "mqtt": "sources.mqtt", "mqtt-topic": "sources.mqtt.topics",
}

// tablePages names the pages that explain each table. A test finds every key on one of them.
var tablePages = map[string][]string{
	"[[schedule]]":                  {"cold.md"},
	"[cold.NAME]":                   {"cold.md", "encryption.md"},
	"[streams.NAME]":                {"streams.md", "cold.md", "retention.md"},
	"[streams.NAME.history]":        {"history.md#settings"},
	"[[streams.NAME.redact]]":       {"ingest.md#dropping-and-redacting"},
	"[profiles.NAME]":               {"profiles.md#your-own"},
	"[views.NAME]":                  {"views.md"},
	"[[views.NAME.fields]]":         {"views.md#the-seven-kinds"},
	"[views.NAME.fields.lookup]":    {"views.md#look-ups"},
	"[views.NAME.fields.http]":      {"views.md#http-look-ups"},
	"[views.NAME.fields.diff]":      {"views.md#difference"},
	"[[views.NAME.fields.changes]]": {"views.md#difference"},
	"[[routes]]":                    {"streams.md#routes"},
	"[tokens.NAME]":                 {"access.md#tokens-with-fewer-rights"},
	"[hub]":                         {"hub.md#settings"},
	"[tls]":                         {"access.md#tls"},
	"[cost]":                        {"cost.md#prices"},
	"[[exports]]":                   {"export.md#on-a-schedule", "encryption.md#exports"},
	"[forward.NAME]":                {"forwarding.md"},
	"[alerts.NAME]":                 {"alerts.md"},
	"[notify.NAME]":                 {"notifiers.md"},
	"[[warm]]":                      {"warm.md"},
	"[[sources.mqtt]]":              {"sources.md"},
	"[[sources.syslog]]":            {"sources.md"},
	"[[sources.kafka]]":             {"sources.md"},
	"[[sources.file]]":              {"sources.md"},
	"[[sources.journal]]":           {"sources.md#the-systemd-journal"},
	"[[sources.*]]":                 {"sources.md", "streams.md#settings"},
}

func settingTable() (string, error) {
	t := newTable("Key", "Flag and variable", "Meaning")
	rest := slices.Clone(config.Overrides)
	for _, key := range config.Tables()[0].Keys {
		if meanings[key] == "" {
			return "", fmt.Errorf("say in packaging/reference/keys.go what the key %s means", key)
		}
		override := ""
		if i := slices.IndexFunc(rest, func(o config.Override) bool {
			return o.Flag == strings.ReplaceAll(key, "_", "-") || flagKeys[o.Flag] == key
		}); i >= 0 {
			override = code("--"+rest[i].Flag, rest[i].Env())
			rest = slices.Delete(rest, i, i+1)
		}
		t.row(code(key), override, meanings[key])
	}
	for _, o := range rest {
		if flagKeys[o.Flag] == "" {
			return "", fmt.Errorf("say in packaging/reference/keys.go which key --%s overrides", o.Flag)
		}
		help := prose(strings.ReplaceAll(o.Help, "`", ""))
		t.row(code(flagKeys[o.Flag]), code("--"+o.Flag, o.Env()), strings.ToUpper(help[:1])+help[1:])
	}
	return t.String(), nil
}

func keyTable() (string, error) {
	t := newTable("Table", "Keys", "See")
	for _, table := range config.Tables()[1:] {
		if tablePages[table.Header] == nil {
			return "", fmt.Errorf("say in packaging/reference/keys.go which page explains %s", table.Header)
		}
		keys := code(table.Keys...)
		if table.Like != "" {
			keys = "As " + code(table.Like)
		}
		t.row(code(table.Header), keys, see(tablePages[table.Header]...))
	}
	return t.String(), nil
}
