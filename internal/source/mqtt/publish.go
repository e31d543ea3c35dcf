package mqtt

import (
	"context"
	"fmt"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"

	"edgelog/internal/config"
)

// Publish sends one message at QoS 1 over a connection of its own, and returns once the broker has taken it.
// Of the settings it uses the URL, the client id, the login and the certificates.
func Publish(ctx context.Context, broker config.MQTTSource, topic string, payload []byte) error {
	l, err := dial(ctx, broker)
	if err != nil {
		return err
	}
	defer func() { _ = l.conn.Close() }()
	const id = 1
	if l.dialect == mqtt311 {
		err = (&v3.PublishPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Publish, Qos: 1}, MessageID: id, TopicName: topic, Payload: payload}).Write(l.conn)
	} else {
		_, err = (&v5.Publish{QoS: 1, PacketID: id, Topic: topic, Payload: payload, Properties: &v5.Properties{}}).WriteTo(l.conn)
	}
	for err == nil {
		var p packet
		p, err = l.next()
		switch {
		case err != nil:
		case p.kind == v5.DISCONNECT:
			return farewell(p)
		case p.kind == v5.PUBACK && len(p.body) > 2 && p.body[2] >= v5.PubackUnspecifiedError:
			return fmt.Errorf("the broker refused the message with code %#x: check its rules of access for the topic", p.body[2])
		case p.kind == v5.PUBACK:
			_, _ = l.conn.Write(appendDisconnect(nil))
			return nil
		}
	}
	return plain(err)
}
