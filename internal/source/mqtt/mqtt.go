// Package mqtt subscribes to a broker over MQTT 5 or 3.1.1, in a session that the broker keeps.
//
// It uses Paho's packets but not its clients, which take packets of any size into memory, and of which
// one acknowledges on a ticker that runs while idle.
package mqtt

import (
	"context"
	"fmt"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/internal/source/sparkplug"
	"edgelog/internal/source/topic"
	"edgelog/store"
)

// Run takes messages until ctx ends, and connects again whenever it must. The source needs a ClientID.
func Run(ctx context.Context, f *feed.Feed, source config.MQTTSource) {
	var patterns []topic.Pattern
	for _, text := range source.Topics {
		pattern, _ := topic.Parse(text) // the settings were checked
		patterns = append(patterns, pattern)
	}
	prefix := fmt.Sprintf("mqtt/%s/%q/", source.URL.Host, source.ClientID)
	rebirths := map[string]time.Time{}
	f.Retry(ctx, func(ctx context.Context) error {
		link, err := dial(ctx, source)
		if err != nil {
			return err
		}
		s := &session{link: link, feed: f, source: source, patterns: patterns, rebirths: rebirths,
			subscriptions: subscriptions{filters: topic.Filters(patterns), filtersName: prefix + "filters"}}
		s.births = sparkplug.LoadBirths(prefix+"birth/", f.Positions(prefix+"birth/"))
		s.ledger = newLedger(prefix+"page/", f.Positions(prefix+"page/"), newWindow(link.dialect, link.welcome.receiveMaximum), link.welcome.resumed)
		return plain(s.run())
	})
}

// A session is one connection's work.
type session struct {
	*link
	feed     *feed.Feed
	source   config.MQTTSource
	ledger   *ledger
	batcher  *feed.Batcher[mark]
	patterns []topic.Pattern
	silence  *time.Timer // runs while the broker may be waiting for us
	subscriptions

	lastTopic string // and what it says, since a device often sends several in a row
	fromTopic topicReading

	births   *sparkplug.Births
	rebirths map[string]time.Time // when each node was last asked for one, by the topic of its commands
}

func (s *session) run() error {
	s.keepAlive(s.ledger.ping)
	defer s.close()
	s.batcher = feed.NewBatcher(s.feed, func(marks []mark) ([]store.Position, func()) {
		positions, end := s.ledger.stage(marks)
		for _, m := range marks {
			positions = append(positions, m.births...)
		}
		return positions, func() { s.send(func() []byte { return s.ledger.acks(end) }) }
	})
	defer s.batcher.Close()
	s.silence = time.AfterFunc(probeSilence, func() {
		if s.ledger.probe() {
			s.batcher.Hurry()
		}
	})
	defer s.silence.Stop()
	s.feed.Count(func(status *api.Source) { status.Open = 1 })
	defer s.feed.Count(func(status *api.Source) { status.Open = 0 })

	for err := s.requestTopics(); ; {
		var p packet
		if err == nil {
			p, err = s.next()
		}
		if err != nil {
			return err
		}
		switch p.kind {
		case v5.PUBLISH:
			err = s.take(p)
		case v5.PINGRESP:
			s.ledger.answered()
		case v5.SUBACK:
			err = s.subscribed(p)
		case v5.DISCONNECT:
			err = farewell(p)
		}
	}
}

// take acknowledges even what it does not store: the broker would otherwise send it for ever.
func (s *session) take(p packet) error {
	m, err := p.message(s.dialect == mqtt5)
	if err != nil {
		return err
	}
	mark := markOf(m)
	isStored, urgency := s.ledger.received(mark)
	var kept parse.Message
	switch {
	case isStored, m.retained && !m.redelivered && s.dialect == mqtt311 && s.isKnown(string(m.topic)):
		s.feed.Count(func(status *api.Source) { status.Duplicates++ })
	case p.cut:
		s.feed.Refuse(string(m.topic), parse.TooLong)
		mark.births = s.births.Missed(string(m.topic))
	default:
		kept, mark.births = s.readMessage(m)
	}
	if len(mark.births) > 0 { // they come at QoS 0, so after a power cut nothing would bring them back
		urgency.now = true
	}
	s.batcher.Add(kept, mark)
	if urgency.now {
		s.batcher.Hurry()
	} else if urgency.probeDelay > 0 {
		s.silence.Reset(urgency.probeDelay)
	}
	return nil
}
