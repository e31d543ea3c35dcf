package mqtt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

// A dialect is a version of the protocol. Its methods are the packets that differ between versions.
type dialect string

const (
	mqtt5   dialect = "5"
	mqtt311 dialect = "3.1.1"

	keepAlive = time.Minute
	// receiveMaximum replaces the broker's limit on messages in flight, so that they need not wait for each sync.
	receiveMaximum = 8192
)

var errVersion = errors.New("the broker does not speak this version of MQTT")

func (d dialect) connect(w io.Writer, id, username, password string) error {
	const seconds = uint16(keepAlive / time.Second)
	if d == mqtt311 {
		return (&v3.ConnectPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4,
			ClientIdentifier: id, Keepalive: seconds,
			UsernameFlag: username != "", Username: username, PasswordFlag: password != "", Password: []byte(password)}).Write(w)
	}
	_, err := (&v5.Connect{ProtocolName: "MQTT", ProtocolVersion: 5, ClientID: id, KeepAlive: seconds,
		UsernameFlag: username != "", Username: username, PasswordFlag: password != "", Password: []byte(password),
		Properties: &v5.Properties{SessionExpiryInterval: new(uint32(math.MaxUint32)), ReceiveMaximum: new(uint16(receiveMaximum))},
	}).WriteTo(w)
	return err
}

// A welcome is what a broker says on accepting a connection.
type welcome struct {
	resumed        bool // it has kept the session
	keepAlive      time.Duration
	receiveMaximum int // 0 if it names none
}

func (d dialect) welcome(p packet) (welcome, error) {
	if p.kind != v5.CONNACK || len(p.body) < 2 {
		return welcome{}, errMalformed
	}
	w, code := welcome{resumed: p.body[0]&1 != 0, keepAlive: keepAlive}, p.body[1]
	switch code {
	case v3.Accepted:
	case v3.ErrRefusedBadProtocolVersion, v5.ConnackUnsupportedProtocolVersion:
		return w, errVersion
	case v3.ErrRefusedBadUsernameOrPassword, v3.ErrRefusedNotAuthorised, v5.ConnackBadUsernameOrPassword, v5.ConnackNotAuthorized:
		return w, errors.New("the broker refused the login: check username and the password")
	default:
		return w, fmt.Errorf("the broker refused the connection with code %#x: %s", code,
			v3.ConnackReturnCodes[code]+gist((&v5.Connack{ReasonCode: code}).Reason()))
	}
	if d == mqtt5 {
		reply := v5.Connack{Properties: &v5.Properties{}}
		if reply.Unpack(bytes.NewBuffer(p.body)) != nil {
			return w, errMalformed
		}
		if seconds := reply.Properties.ServerKeepAlive; seconds != nil && *seconds > 0 {
			w.keepAlive = min(keepAlive, time.Duration(*seconds)*time.Second)
		}
		if count := reply.Properties.ReceiveMaximum; count != nil {
			w.receiveMaximum = int(*count)
		}
	}
	return w, nil
}

// subscribe asks for retained messages only for filters that are not known, where the version can say so.
func (d dialect) subscribe(w io.Writer, id uint16, filters, known []string) error {
	if d == mqtt311 {
		return (&v3.SubscribePacket{FixedHeader: v3.FixedHeader{MessageType: v3.Subscribe, Qos: 1}, MessageID: id,
			Topics: filters, Qoss: bytes.Repeat([]byte{1}, len(filters))}).Write(w)
	}
	request := v5.Subscribe{PacketID: id, Properties: &v5.Properties{}}
	for _, filter := range filters {
		options := v5.SubOptions{Topic: filter, QoS: 1}
		if slices.Contains(known, filter) {
			options.RetainHandling = v5.RetainDoNotSend
		}
		request.Subscriptions = append(request.Subscriptions, options)
	}
	_, err := request.WriteTo(w)
	return err
}

func (d dialect) unsubscribe(w io.Writer, id uint16, filters []string) error {
	if d == mqtt311 {
		return (&v3.UnsubscribePacket{FixedHeader: v3.FixedHeader{MessageType: v3.Unsubscribe, Qos: 1}, MessageID: id,
			Topics: filters}).Write(w)
	}
	_, err := (&v5.Unsubscribe{PacketID: id, Topics: filters, Properties: &v5.Properties{}}).WriteTo(w)
	return err
}

// publish sends a message at QoS 0.
func (d dialect) publish(w io.Writer, topic string, payload []byte) error {
	if d == mqtt311 {
		return (&v3.PublishPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Publish}, TopicName: topic, Payload: payload}).Write(w)
	}
	_, err := (&v5.Publish{Topic: topic, Payload: payload, Properties: &v5.Properties{}}).WriteTo(w)
	return err
}

// granted gives, for each of n filters, the QoS that the broker granted or the code of its refusal.
func granted(p packet, n int) ([]byte, error) {
	if len(p.body) < 2+n {
		return nil, errMalformed
	}
	return p.body[len(p.body)-n:], nil
}

// farewell says why the broker ended the connection.
func farewell(p packet) error {
	if len(p.body) == 0 {
		return errClosed
	} else if p.body[0] == v5.DisconnectSessionTakenOver {
		return errors.New("another client has connected with the same id: give this source its own client_id")
	}
	return fmt.Errorf("%w: %s", errClosed, gist((&v5.Disconnect{ReasonCode: p.body[0]}).Reason()))
}

func gist(reason string) string {
	name, _, _ := strings.Cut(reason, " - ")
	return name
}
