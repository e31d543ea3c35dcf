//go:build linux

package vm

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"edgelog/internal/testkit"
)

// Each record that the test sends has a message of its own, such as "life-12-mqtt-7". That is how it is found again,
// whatever the format of the answer.
var messagePattern = regexp.MustCompile(`life-\d+-[a-z]+-\d+`)

const listMessages = "SELECT msg FROM logs WHERE msg LIKE 'life-%'"

// A ledger lists the messages that must be stored, in the order in which they were sent.
type ledger struct {
	messages []string
	batches  int
}

// next makes up a batch of messages, and lists them.
func (l *ledger) next(source string, count int) []string {
	l.batches++
	first := len(l.messages)
	for i := range count {
		l.messages = append(l.messages, fmt.Sprintf("life-%d-%s-%d", l.batches, source, i))
	}
	return slices.Clone(l.messages[first:])
}

// compare returns which of the wanted messages an answer lacks, and which it has more than once.
func compare(answer string, wanted []string) (lost, doubled []string) {
	counts := map[string]int{}
	for _, message := range messagePattern.FindAllString(answer, -1) {
		counts[message]++
	}
	for _, message := range wanted {
		if counts[message] == 0 {
			lost = append(lost, message)
		} else if counts[message] > 1 {
			doubled = append(doubled, message)
		}
	}
	return lost, doubled
}

// blame makes an error of the messages, if there are any.
func blame(what string, messages []string) error {
	if len(messages) == 0 {
		return nil
	}
	return fmt.Errorf("%s %d records, from %s to %s", what, len(messages), messages[0], messages[len(messages)-1])
}

// readings returns the messages as JSON lines from twenty pumps, whose clocks are right.
func readings(messages []string) string {
	var lines strings.Builder
	for i, message := range messages {
		fmt.Fprintf(&lines, `{"ts":%q,"device":"pump-%d","msg":%q,"bar":%d.%d}`+"\n", time.Now().UTC().Format(time.RFC3339Nano), i%20, message, i%17, i%10)
	}
	return lines.String()
}

// post sends JSON lines over HTTP. The answer is their acknowledgement, and the key makes it safe to send them again.
func (g *gateway) post(key, lines string) error {
	request := testkit.Must(http.NewRequest(http.MethodPost, "http://127.0.0.1:"+g.httpPort+"/api/v1/ingest", strings.NewReader(lines)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Idempotency-Key", key)
	request.Close = true // a connection does not outlast a power cut
	reply, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("ingest answered %s: %s", reply.Status, body)
	}
	return err
}

func (g *gateway) sendHTTP(count int) {
	messages := g.sent.next("http", count)
	testkit.Check(g.t, g.post(messages[0], readings(messages)))
}

// sendMQTT publishes at QoS 1. The broker keeps each message until edgelog acknowledges it, so none may be lost.
func (g *gateway) sendMQTT(count int) {
	g.broker.PublishLines("site/pump/pump-1/log", readings(g.sent.next("mqtt", count)))
}

func (g *gateway) sendSyslog(count int) {
	conn := testkit.Must(net.Dial("tcp", "127.0.0.1:"+g.syslogPort))
	for _, message := range g.sent.next("syslog", count) {
		_, err := fmt.Fprintf(conn, "<14>1 %s router netifd - - - %s\n", time.Now().UTC().Format(time.RFC3339), message)
		testkit.Check(g.t, err)
	}
	testkit.Check(g.t, conn.Close())
}

// sendJournal logs as root, and has journald sync. From then on the journal holds the entries, so none may be lost.
func (g *gateway) sendJournal(count int) {
	g.run("logger -t controller <<END\n" + strings.Join(g.sent.next("journal", count), "\n") + "\nEND\njournalctl --sync")
}

// sendAlarm sends an error that has no time of its own. Each is from another device, and so is an alert of its own.
func (g *gateway) sendAlarm() {
	message := g.sent.next("alarm", 1)[0]
	g.alarms = append(g.alarms, message)
	testkit.Check(g.t, g.post(message, fmt.Sprintf(`{"device":"freezer-%d","level":"error","msg":%q}`, len(g.alarms), message)))
}
