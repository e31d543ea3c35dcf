package mqtt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/source/sparkplug"
	"edgelog/store"
)

const (
	// rebirthPause is the least time between two requests to one node, each of which makes it send all that it has.
	rebirthPause = time.Minute
	// maxRebirths bounds the requests to all nodes within that time.
	maxRebirths = 1000
)

// readSparkplug makes a Sparkplug B payload the body of m, and returns the births to store with it.
// It reports false for a payload that it cannot read.
func (s *session) readSparkplug(m *parse.Message, topic sparkplug.Topic, payload []byte) (births []store.Position, ok bool) {
	decoded, err := s.births.Decode(topic, cmp.Or(m.Device, topic.Device, topic.Node), payload)
	if err != nil {
		s.feed.Warn("kept a message on %.100s as it came, since it cannot be read as Sparkplug B: %v", s.lastTopic, err)
		return decoded.Positions, false
	}
	m.Body = decoded.Lines
	switch subject := "sparkplug " + topic.ID(); {
	case decoded.NoRoom:
		s.feed.Problem("sparkplug", errors.New("some Sparkplug births are not kept, since a source has room for about 20,000 metrics: "+
			"share the groups among several sources"))
	case topic.IsBirth():
		s.feed.Problem(subject, nil)
	case topic.IsData() && decoded.Unresolved:
		s.feed.Problem(subject, fmt.Errorf("%.100s sends Sparkplug aliases whose birth edgelog has not seen, so they are stored as alias_N: "+
			"restart the node, or set sparkplug_rebirth = true", topic.ID()))
		if s.source.SparkplugRebirth {
			s.requestRebirth(topic)
		}
	}
	return decoded.Positions, true
}

func (s *session) requestRebirth(of sparkplug.Topic) {
	now := time.Now()
	topic, payload := sparkplug.RebirthRequest(of, now.UnixMilli())
	if asked, ok := s.rebirths[topic]; ok && now.Sub(asked) < rebirthPause {
		return
	}
	maps.DeleteFunc(s.rebirths, func(_ string, asked time.Time) bool { return now.Sub(asked) >= rebirthPause })
	var packet bytes.Buffer
	if len(s.rebirths) < maxRebirths && s.publish(&packet, topic, payload) == nil {
		s.rebirths[topic] = now
		s.send(packet.Bytes)
	}
}
