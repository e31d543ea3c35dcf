package source_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

// A modelBroker serves one client with the limits of brokers that the tests cannot run. As EMQX does, it keeps
// only so many messages in flight whatever the client allows, queues 1,000 more, and then drops the oldest.
// As AWS IoT does, it hangs up on a packet with more than eight filters.
type modelBroker struct {
	port        string
	maxInFlight int
	announces   bool // maxInFlight, under MQTT 5

	mu         sync.Mutex
	client     net.Conn
	isV5       bool
	hasSession bool
	filters    map[string]bool
	queue      []string
	inFlight   int
	lastID     uint16
	dropped    int
}

func startModelBroker(t testing.TB, maxInFlight int, announces bool) *modelBroker {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	b := &modelBroker{maxInFlight: maxInFlight, announces: announces, filters: map[string]bool{}}
	_, b.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			b.serve(client)
		}
	}()
	return b
}

func (b *modelBroker) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *modelBroker) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	b.locked(func() { b.client, b.inFlight = client, 0 })
	for in, goOn := bufio.NewReader(client), true; goOn; {
		first, _ := in.ReadByte()
		length, err := binary.ReadUvarint(in)
		if err != nil {
			return
		}
		body := make([]byte, length)
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		b.locked(func() { goOn = b.answer(first>>4, body) })
	}
}

func (b *modelBroker) answer(kind byte, body []byte) (goOn bool) {
	switch kind {
	case v5.CONNECT:
		b.isV5 = body[len("..MQTT")] == 5
		var present byte
		if b.hasSession {
			present = 1
		}
		var properties []byte
		if b.announces {
			properties = binary.BigEndian.AppendUint16([]byte{v5.PropReceiveMaximum}, uint16(b.maxInFlight))
		}
		b.hasSession = true
		b.send(v5.CONNACK<<4, []byte{present, 0}, b.properties(properties))
	case v5.SUBSCRIBE, v5.UNSUBSCRIBE:
		return b.changeFilters(kind, body)
	case v5.PUBACK:
		b.inFlight--
		b.deliver()
	case v5.PINGREQ:
		b.send(v5.PINGRESP << 4)
	}
	return kind != v5.DISCONNECT
}

func (b *modelBroker) changeFilters(kind byte, body []byte) (goOn bool) {
	var codes []byte
	for rest := body[2+len(b.properties(nil)):]; len(rest) > 0; {
		end := 2 + int(binary.BigEndian.Uint16(rest))
		filter, code := string(rest[2:end]), byte(0)
		delete(b.filters, filter)
		if kind == v5.SUBSCRIBE {
			end, code = end+1, 0x80
			if !strings.HasPrefix(filter, "forbidden") {
				b.filters[filter], code = true, 1
			}
		}
		rest, codes = rest[end:], append(codes, code)
	}
	if len(codes) > 8 {
		return false
	}
	if kind == v5.UNSUBSCRIBE && !b.isV5 {
		codes = nil
	}
	b.send((kind+1)<<4, body[:2], b.properties(nil), codes)
	return true
}

func (b *modelBroker) properties(list []byte) []byte {
	if !b.isV5 {
		return nil
	}
	return append([]byte{byte(len(list))}, list...)
}

func (b *modelBroker) send(first byte, parts ...[]byte) {
	body := bytes.Join(parts, nil)
	_, _ = b.client.Write(append(binary.AppendUvarint([]byte{first}, uint64(len(body))), body...))
}

func (b *modelBroker) deliver() {
	const qos1 = 2
	for ; len(b.queue) > 0 && b.inFlight < b.maxInFlight; b.queue = b.queue[1:] {
		b.inFlight, b.lastID = b.inFlight+1, b.lastID+1
		b.send(v5.PUBLISH<<4|qos1, []byte("\x00\x01a"), binary.BigEndian.AppendUint16(nil, b.lastID), b.properties(nil), []byte(b.queue[0]))
	}
}

func (b *modelBroker) publish(payloads ...string) {
	b.locked(func() {
		b.queue = append(b.queue, payloads...)
		b.deliver()
		over := max(len(b.queue)-1000, 0)
		b.queue, b.dropped = b.queue[over:], b.dropped+over
	})
}

func TestMQTTKeepsUpWithABrokerThatLimitsMessagesInFlight(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, c := range []struct {
		version     string
		maxInFlight int
		announces   bool
	}{{"5", 32, true}, {"3.1.1", 32, false}, {"5", 32, false}, {"3.1.1", 10, false}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			g, broker := newGateway(t), startModelBroker(t, c.maxInFlight, c.announces)
			g.run(mqttSettings, broker.port, c.version, "'a'")
			sent := numbered("reading", 2400)
			for some := range slices.Chunk(sent, 8) {
				// This is 800 a second, on a clock that stops during a sync: a slow disk must not decide the result.
				time.Sleep(10 * time.Millisecond)
				started := g.syncs.Load()
				testkit.Eventually(t, "the sync", func() bool { return g.synced.Load() >= started })
				broker.publish(some...)
			}
			broker.locked(func() { equal(t, "dropped", broker.dropped, 0) })
			g.holds(sent...)
		})
	}
}

func TestMQTTReportsALostSession(t *testing.T) {
	eachVersion(t, func(g *gateway, version string) {
		broker := startModelBroker(g, 32, true)
		for range 2 { // the first session, and one that was kept
			g.run(mqttSettings, broker.port, version, "'a'")
			equal(g, "problems", len(g.status().Problems), 0)
			g.stop()
		}
		broker.locked(func() { broker.hasSession = false })
		g.run(mqttSettings, broker.port, version, "'a'")
		g.reportsLoss("no longer had edgelog's session")
	})
}

func TestMQTTAsksForEightFiltersAtATime(t *testing.T) {
	eachVersion(t, func(g *gateway, version string) {
		broker := startModelBroker(g, 100, true)
		var filters []string
		for i := range 19 {
			filters = append(filters, fmt.Sprintf("'line-%d/#'", i))
		}
		g.run(mqttSettings, broker.port, version, strings.Join(slices.Insert(filters, 12, "'forbidden'"), ","))
		broker.locked(func() { equal(g, "filters", len(broker.filters), 19) })
		if problems := g.status().Problems; len(problems) != 1 || !strings.Contains(problems[0], "refused the topic forbidden") {
			g.Errorf("the problems are %q", problems)
		}
		g.run(mqttSettings, broker.port, version, "'a'")
		g.until("one filter", func(api.Source) (done bool) {
			broker.locked(func() { done = len(broker.filters) == 1 })
			return done
		})
	})
}
