package mqtt

import (
	"bufio"
	"bytes"
	"testing"

	v5 "github.com/eclipse/paho.golang/packets"
)

func readerOf(data []byte) packetReader {
	return packetReader{bufio.NewReaderSize(bytes.NewReader(data), readBytes)}
}

// Whatever a broker sends must neither crash the reader nor make it hold more than a packet's bound.
func FuzzPackets(f *testing.F) {
	for _, seed := range []string{"\x20\x06\x00\x00\x03\x13\x00\x05", "\x32\x08\x00\x01a\x00\x07\x00hi\xd0\x00", "\x32\xff\xff\xff\x7f\x00\x01a",
		"\x90\x04\x00\x01\x00\x87", "\xe0\x01\x8e", "HTTP/1.1 400 Bad Request\r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := readerOf(data)
		for p, err := r.next(); len(p.body) <= maxPacketBytes; p, err = r.next() {
			if err != nil {
				return
			}
			for _, d := range []dialect{mqtt5, mqtt311} {
				_, _ = d.welcome(p)
				if m, err := p.message(d == mqtt5); err == nil && !bytes.HasSuffix(p.body, m.payload) {
					t.Fatalf("the payload %q is not the end of %q", m.payload, p.body)
				}
			}
			_, _ = granted(p, 2)
			_ = farewell(p)
		}
		t.Fatal("a packet is past the bound")
	})
}

// What Paho writes must read back the same.
func FuzzMessage(f *testing.F) {
	f.Add("site/pump/log", []byte("hello"), "text/plain", uint16(7), true)
	f.Add("", bytes.Repeat([]byte{0}, readBytes), "", uint16(0), false)
	f.Fuzz(func(t *testing.T, topic string, payload []byte, contentType string, id uint16, again bool) {
		var wire bytes.Buffer
		sent := v5.Publish{Topic: topic, Payload: payload, PacketID: id, QoS: byte(min(id, 1)), Duplicate: again, Retain: !again,
			Properties: &v5.Properties{ContentType: contentType}}
		if _, err := sent.WriteTo(&wire); err != nil || wire.Len() > 1<<16 {
			t.Skip()
		}
		p, err := readerOf(wire.Bytes()).next()
		if err != nil {
			t.Fatal(err)
		}
		m, err := p.message(true)
		if err != nil || string(m.topic) != topic || !bytes.Equal(m.payload, payload) || m.id != id || m.redelivered != again || m.retained == again {
			t.Fatalf("got %+v, %v", m, err)
		}
	})
}
