// Package sparkplug turns Sparkplug B messages into JSON records.
//
// A data message may give its metrics only aliases. Their names and types are in the birth message, which
// is sent once for each connection, so births are kept as positions beside the records.
package sparkplug

import (
	"slices"
	"strings"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/parse"
	"edgelog/store"
)

const namespace = "spBv1.0"

var (
	nodeTypes   = []string{"NBIRTH", "NDATA", "NDEATH", "NCMD"}
	deviceTypes = []string{"DBIRTH", "DDATA", "DDEATH", "DCMD"}
)

// A Topic is spBv1.0/GROUP/TYPE/NODE, with /DEVICE for the types that start with D.
type Topic struct{ Group, Type, Node, Device string }

// ParseTopic reports false for a topic whose payload is not Sparkplug B, such as a host's STATE.
func ParseTopic(name string) (Topic, bool) {
	const maxBytes = 4 * parse.MaxDeviceBytes
	if !strings.HasPrefix(name, namespace+"/") || len(name) > maxBytes {
		return Topic{}, false
	}
	switch levels := strings.Split(name, "/"); {
	case len(levels) == 4 && slices.Contains(nodeTypes, levels[2]):
		return Topic{Group: levels[1], Type: levels[2], Node: levels[3]}, true
	case len(levels) == 5 && slices.Contains(deviceTypes, levels[2]) && levels[4] != "":
		return Topic{Group: levels[1], Type: levels[2], Node: levels[3], Device: levels[4]}, true
	}
	return Topic{}, false
}

// ID names the node or the device among all of the broker's.
func (t Topic) ID() string {
	if t.Device == "" {
		return t.Group + "/" + t.Node
	}
	return t.Group + "/" + t.Node + "/" + t.Device
}

// IsBirth holds for NBIRTH and DBIRTH.
func (t Topic) IsBirth() bool { return t.Type[1:] == "BIRTH" }

// IsData holds for NDATA and DDATA.
func (t Topic) IsData() bool { return t.Type[1:] == "DATA" }

func (t Topic) isDeath() bool   { return t.Type[1:] == "DEATH" }
func (t Topic) isCommand() bool { return t.Type[1:] == "CMD" }

// Decoded is the result of Decode.
type Decoded struct {
	Lines      []byte           // JSON records
	Positions  []store.Position // to store with them, even if decoding failed
	Unresolved bool             // some alias is in no birth
	NoRoom     bool             // it is a birth, and too many are kept already
}

// Decode reads a message, and keeps the births up to date. The records name the given device.
func (b *Births) Decode(topic Topic, device string, encoded []byte) (d Decoded, err error) {
	w := writer{topic: topic, device: device}
	p := w.uncompressed(w.payload(encoded))
	switch id := topic.ID(); {
	case topic.IsBirth(): // even one that cannot be read ends the one before
		var isKept bool
		d.Positions, isKept = b.learn(&w.reader, id, p)
		d.NoRoom = !isKept
	case topic.isDeath() && !b.isEarlierDeath(&w.reader, id, p):
		d.Positions = b.forget(id)
	}
	w.birth = b.byID[topic.ID()]
	if w.writeRecords(p); w.err != nil {
		return d, w.err
	}
	d.Lines, d.Unresolved = w.out, w.isUnresolved
	return d, nil
}

// Missed is for a message that could not be taken. If it was a birth, the one before no longer holds.
func (b *Births) Missed(topicName string) []store.Position {
	if topic, ok := ParseTopic(topicName); ok && topic.IsBirth() {
		return b.forget(topic.ID())
	}
	return nil
}

// RebirthRequest gives the command that makes a topic's node send its birth and its devices' again.
func RebirthRequest(t Topic, nowMillis int64) (topic string, encoded []byte) {
	const booleanField = metricFirstValue + uint32(booleanValue-intValue)
	var marshaler easyproto.Marshaler
	request := marshaler.MessageMarshaler()
	request.AppendInt64(payloadTimestamp, nowMillis)
	rebirth := request.AppendMessage(payloadMetrics)
	rebirth.AppendString(metricName, "Node Control/Rebirth")
	rebirth.AppendUint32(metricDatatype, uint32(booleanType))
	rebirth.AppendBool(booleanField, true)
	return namespace + "/" + t.Group + "/NCMD/" + t.Node, marshaler.Marshal(nil)
}
