package testkit

import (
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// A Mosquitto is a broker.
type Mosquitto struct {
	Port string
	Stop func()

	t        testing.TB
	settings string
}

// StartMosquitto starts a broker that has the default settings but for the given lines, and that
// keeps its sessions across a Stop.
func StartMosquitto(t testing.TB, lines ...string) *Mosquitto {
	t.Helper()
	folder := t.TempDir()
	m := &Mosquitto{Port: FreePort(t), t: t, settings: filepath.Join(folder, "mosquitto.conf")}
	me, err := user.Current()
	if err == nil {
		err = os.WriteFile(m.settings, fmt.Appendf(nil, "user %s\npersistence true\npersistence_location %s/\nlistener %s 127.0.0.1\nallow_anonymous true\n%s\n",
			me.Username, folder, m.Port, strings.Join(lines, "\n")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	m.Start()
	return m
}

// Start starts the broker again.
func (m *Mosquitto) Start() {
	m.t.Helper()
	m.Stop = Start(m.t, "mosquitto", "-c", m.settings)
	Eventually(m.t, "Mosquitto", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+m.Port)
		return err == nil && conn.Close() == nil
	})
}

// Publish sends one message at QoS 1.
func (m *Mosquitto) Publish(topic, payload string, args ...string) {
	m.t.Helper()
	m.publish(topic, payload, append(args, "-s"))
}

// PublishLines sends each line as a message at QoS 1.
func (m *Mosquitto) PublishLines(topic, lines string) {
	m.t.Helper()
	m.publish(topic, lines, []string{"-l"})
}

func (m *Mosquitto) publish(topic, input string, args []string) {
	m.t.Helper()
	Run(m.t, input, "mosquitto_pub", append([]string{"-h", "127.0.0.1", "-p", m.Port, "-q", "1", "-t", topic}, args...)...)
}
