package config

import (
	"cmp"
	"strings"
)

// Sources are what serve takes records from, besides HTTP.
type Sources struct {
	MQTT    []MQTTSource    `toml:"mqtt,omitempty"`
	Syslog  []SyslogSource  `toml:"syslog,omitempty"`
	Kafka   []KafkaSource   `toml:"kafka,omitempty"`
	File    []FileSource    `toml:"file,omitempty"`
	Journal []JournalSource `toml:"journal,omitempty"`
}

// An MQTTSource subscribes to a broker.
type MQTTSource struct {
	Name     string    `toml:"name,omitempty"`
	URL      BrokerURL `toml:"url"`
	Topics   []string  `toml:"topics"`
	ClientID string    `toml:"client_id,omitempty"`
	Version  string    `toml:"version,omitempty"` // if empty, the newest that the broker speaks
	Binary   string    `toml:"binary,omitempty"`  // how to read payloads that are not text; if empty, by what they look like

	SparkplugRebirth bool `toml:"sparkplug_rebirth,omitempty"`

	Login
	TLS
	Reading
}

// A SyslogSource listens.
type SyslogSource struct {
	Name           string        `toml:"name,omitempty"`
	Listen         SyslogAddress `toml:"listen"`
	MaxConnections int           `toml:"max_connections,omitempty"`
	TLS
	Reading
}

// A KafkaSource is a member of a consumer group.
type KafkaSource struct {
	Name     string    `toml:"name,omitempty"`
	Brokers  []string  `toml:"brokers"`
	Topics   []string  `toml:"topics"`
	Group    string    `toml:"group,omitempty"`
	Start    string    `toml:"start,omitempty"`
	MaxBatch BatchSize `toml:"max_batch,omitempty"`
	SASL     string    `toml:"sasl,omitempty"`
	UseTLS   bool      `toml:"tls,omitempty"`
	Binary   string    `toml:"binary,omitempty"` // as for an MQTTSource
	Login
	TLS
	Reading
}

// A FileSource follows files and serial ports.
type FileSource struct {
	Name    string   `toml:"name,omitempty"`
	Paths   []string `toml:"paths"`
	Exclude []string `toml:"exclude,omitempty"`
	Baud    int      `toml:"baud,omitempty"`
	Poll    bool     `toml:"poll,omitempty"`
	Reading
}

// A JournalSource follows the systemd journal.
type JournalSource struct {
	Name      string   `toml:"name,omitempty"`
	Directory string   `toml:"directory,omitempty"` // if empty, this machine's journal
	Units     []string `toml:"units,omitempty"`
	Matches   []string `toml:"matches,omitempty"` // FIELD=value, as journalctl takes them
	Start     string   `toml:"start,omitempty"`
	Reading
}

// Title names the source in status, and tells it from the others across a reload.
func (s MQTTSource) Title() string { return cmp.Or(s.Name, s.URL.String()) }

// Title is as for an MQTTSource.
func (s SyslogSource) Title() string { return cmp.Or(s.Name, s.Listen.String()) }

// Title is as for an MQTTSource.
func (s KafkaSource) Title() string { return cmp.Or(s.Name, strings.Join(s.Topics, ",")) }

// Title is as for an MQTTSource.
func (s FileSource) Title() string { return cmp.Or(s.Name, strings.Join(s.Paths, ",")) }

// Title is as for an MQTTSource. The source's cursor is stored under it.
func (s JournalSource) Title() string { return cmp.Or(s.Name, s.Directory, "journal") }

// User is the login, with any name that the URL gives.
func (s MQTTSource) User() Login {
	s.Username = cmp.Or(s.Username, s.URL.Username)
	return s.Login
}

// settle passes the names of all files through resolve.
func (s *Sources) settle(resolve func(*string)) {
	for i := range s.MQTT {
		s.MQTT[i].settle(resolve)
		resolve(&s.MQTT[i].PasswordFile)
	}
	for i := range s.Kafka {
		s.Kafka[i].settle(resolve)
		resolve(&s.Kafka[i].PasswordFile)
	}
	for i := range s.Syslog {
		if s.Syslog[i].settle(resolve); s.Syslog[i].Listen.Network == "unix" {
			resolve(&s.Syslog[i].Listen.Address)
		}
	}
	for i := range s.Journal {
		resolve(&s.Journal[i].Directory)
	}
	for _, source := range s.File {
		for i := range source.Paths {
			resolve(&source.Paths[i])
		}
	}
}

// ID is the client id, under which the broker keeps the session.
func (s MQTTSource) ID(gateway string) string { return cmp.Or(s.ClientID, ownName(gateway, s.Name)) }

// GroupID is the consumer group. By default each gateway has its own, and so takes every record.
func (s KafkaSource) GroupID(gateway string) string { return cmp.Or(s.Group, ownName(gateway, s.Name)) }

func ownName(gateway, source string) string {
	return strings.TrimSuffix("edgelog-"+gateway+"-"+source, "-")
}
