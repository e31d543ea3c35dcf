package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	v5 "github.com/eclipse/paho.golang/packets"

	"edgelog/internal/parse"
)

const (
	readBytes = 32 << 10
	// maxPacketBytes holds the longest record with the longest topic, and as much again of properties.
	maxPacketBytes = parse.MaxRecordBytes + 2*maxTopicBytes
	maxTopicBytes  = 1<<16 + 4 // with its length, and the packet id
)

var errMalformed = errors.New("the reply is not MQTT: check the port, and whether it needs tls://")

// A packet is valid until the next is read.
type packet struct {
	kind, flags byte
	body        []byte
	cut         bool // body is only the start of a message that is too long
}

// id gives the packet id of an answer, or 0 if it has none.
func (p packet) id() uint16 {
	if len(p.body) < 2 {
		return 0
	}
	return binary.BigEndian.Uint16(p.body)
}

// A packetReader bounds what a broker can make it hold. The libraries' readers allocate any length
// that a packet claims, up to 256 MiB.
type packetReader struct{ *bufio.Reader }

func (r packetReader) next() (p packet, err error) {
	first, err := r.ReadByte()
	if err != nil {
		return p, err
	}
	p.kind, p.flags = first>>4, first&0xf
	claimed, err := binary.ReadUvarint(r)
	if err != nil {
		return p, err
	}
	if claimed >= 1<<28 || p.kind != v5.PUBLISH && claimed > readBytes {
		return p, errMalformed
	}
	length := int(claimed)
	if length <= r.Size() {
		if p.body, err = r.Peek(length); err == nil {
			_, err = r.Discard(length)
		}
		return p, err
	}
	kept := length
	if p.cut = length > maxPacketBytes; p.cut {
		kept = maxTopicBytes
	}
	p.body = make([]byte, kept)
	if _, err = io.ReadFull(r, p.body); err == nil {
		_, err = r.Discard(length - kept)
	}
	return p, err
}

// A message is a PUBLISH packet, read in place.
type message struct {
	topic, payload        []byte
	id                    uint16 // 0 at QoS 0
	redelivered, retained bool
}

func (p packet) message(hasProperties bool) (m message, err error) {
	m.redelivered, m.retained = p.flags&8 != 0, p.flags&1 != 0
	rest, qos := p.body, int(p.flags>>1&3)
	if qos > 1 {
		return m, fmt.Errorf("the broker sent a message at QoS %d, though we asked for 1: give the source another client_id", qos)
	}
	if len(rest) < 2 {
		return m, errMalformed
	}
	length := int(binary.BigEndian.Uint16(rest))
	if rest = rest[2:]; len(rest) < length+2*qos {
		return m, errMalformed
	}
	if m.topic, rest = rest[:length], rest[length:]; qos == 1 {
		m.id, rest = binary.BigEndian.Uint16(rest), rest[2:]
	}
	if p.cut {
		return m, nil
	}
	if hasProperties {
		properties, n := binary.Uvarint(rest)
		if n <= 0 || properties > uint64(len(rest)-n) {
			return m, errMalformed
		}
		rest = rest[n+int(properties):]
	}
	m.payload = rest
	return m, nil
}

// The packets that both versions spell alike.

func appendAck(dst []byte, id uint16) []byte {
	return binary.BigEndian.AppendUint16(append(dst, v5.PUBACK<<4, 2), id)
}

func appendPing(dst []byte) []byte { return append(dst, v5.PINGREQ<<4, 0) }

func appendDisconnect(dst []byte) []byte { return append(dst, v5.DISCONNECT<<4, 0) }
