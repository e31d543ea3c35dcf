// Package mqtt subscribes to a broker over MQTT 5 or 3.1.1, in a session that the broker keeps.
//
// It uses Paho's packets but not its clients, which take packets of any size into memory, and of which
// one acknowledges on a ticker that runs while idle.
package mqtt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v5 "github.com/eclipse/paho.golang/packets"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/internal/source/topic"
	"edgelog/store"
	"edgelog/store/record"
)

// Run takes messages until ctx ends, and connects again whenever it must. The source needs a ClientID.
func Run(ctx context.Context, f *feed.Feed, source config.MQTTSource) {
	var patterns []topic.Pattern
	for _, text := range source.Topics {
		pattern, _ := topic.Parse(text) // the settings were checked
		patterns = append(patterns, pattern)
	}
	prefix := fmt.Sprintf("mqtt/%s/%q/", source.URL.Host, source.ClientID)
	f.Retry(ctx, func(ctx context.Context) error {
		link, err := dial(ctx, source)
		if err != nil {
			return err
		}
		s := &session{link: link, feed: f, patterns: patterns, filters: topic.Filters(patterns), filtersName: prefix + "filters"}
		s.ledger = newLedger(prefix+"page/", f.Positions(prefix+"page/"), link.dialect, link.welcome.resumed)
		return plain(s.run())
	})
}

// A session is one connection's work.
type session struct {
	*link
	feed     *feed.Feed
	ledger   *ledger
	batcher  *feed.Batcher[mark]
	patterns []topic.Pattern

	filters     []string
	known       []string // the filters that this folder has subscribed to before
	filtersName string   // the position that holds them

	lastTopic string // and what it says, since a device often sends several in a row
	fromTopic parse.Message
}

func (s *session) run() error {
	s.keepAlive(s.ledger.ping)
	defer s.close()
	s.batcher = feed.NewBatcher(s.feed, func(marks []mark) ([]store.Position, func()) {
		positions, end := s.ledger.stage(marks)
		return positions, func() { s.send(func() []byte { return s.ledger.acks(end) }) }
	})
	defer s.batcher.Close()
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

// requestTopics subscribes even in a session that was kept, which may have ended before it got that far.
func (s *session) requestTopics() error {
	if stored := s.feed.Positions(s.filtersName)[s.filtersName]; len(stored) > 0 {
		s.known = strings.Split(string(stored), "\n")
	}
	var requests strings.Builder
	err := s.subscribe(&requests, s.filters, s.known)
	unwanted := slices.DeleteFunc(slices.Clone(s.known), func(filter string) bool { return slices.Contains(s.filters, filter) })
	if err == nil && len(unwanted) > 0 {
		err = s.unsubscribe(&requests, unwanted)
	}
	s.send(func() []byte { return []byte(requests.String()) })
	return err
}

func (s *session) subscribed(p packet) error {
	codes, err := granted(p, len(s.filters))
	if err != nil {
		return err
	}
	var accepted []string
	for i, filter := range s.filters {
		var problem error
		if codes[i] > 2 {
			problem = fmt.Errorf("the broker refused the topic %s with code %#x: check its access rules", filter, codes[i])
		} else if accepted = append(accepted, filter); codes[i] == 0 {
			problem = fmt.Errorf("the broker grants only QoS 0 for %s, so it keeps nothing while edgelog is away", filter)
		}
		s.feed.Problem(filter, problem)
	}
	if len(accepted) == 0 {
		return fmt.Errorf("the broker refused every topic")
	}
	s.feed.Running("MQTT " + string(s.dialect))
	if slices.Equal(accepted, s.known) {
		return nil
	}
	return s.feed.Write(store.Batch{Positions: []store.Position{{Name: s.filtersName, Value: []byte(strings.Join(accepted, "\n"))}}}, nil)
}

// take acknowledges even what it does not store: the broker would otherwise send it for ever.
func (s *session) take(p packet) error {
	m, err := p.message(s.dialect == mqtt5)
	if err != nil {
		return err
	}
	mark := markOf(m)
	isStored, hurry := s.ledger.received(mark)
	var kept parse.Message
	switch {
	case isStored, m.retained && !m.redelivered && s.dialect == mqtt311 && s.isKnown(string(m.topic)):
		s.feed.Count(func(status *api.Source) { status.Duplicates++ })
	case p.cut:
		s.feed.Refuse(string(m.topic), parse.TooLong)
	default:
		kept = s.readTopic(m.topic)
		if kept.Device == "" {
			kept.Device = s.feed.Sender(s.lastTopic)
		}
		feed.SetPayload(&kept, m.payload)
	}
	if s.batcher.Add(kept, mark); hurry {
		s.batcher.Hurry()
	}
	return nil
}

// isKnown reports whether an earlier subscription has had its chance at a topic's retained message.
func (s *session) isKnown(name string) bool {
	return slices.ContainsFunc(s.known, func(filter string) bool {
		pattern, err := topic.Parse(filter)
		return err == nil && pattern.Match(name, nil)
	})
}

// readTopic returns what the first pattern that fits makes of a topic.
func (s *session) readTopic(name []byte) parse.Message {
	if string(name) == s.lastTopic {
		return s.fromTopic
	}
	s.lastTopic = string(name)
	m := parse.Message{Labels: []parse.Label{{Name: "topic", Value: s.lastTopic}}}
	found := func(name, value string) {
		switch level := record.ParseLevel(value); {
		case name == "device":
			m.Device = value
		case name == "type":
			m.Type = value
		case name == "module":
			m.Module = value
		case name == "level" && level != 0:
			m.Level = level
		default:
			m.Labels = append(m.Labels, parse.Label{Name: name, Value: value})
		}
	}
	for _, pattern := range s.patterns {
		if pattern.Match(s.lastTopic, found) {
			break
		}
	}
	s.fromTopic = m
	return m
}
