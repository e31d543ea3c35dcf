package mqtt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/source/topic"
	"edgelog/store"
)

// maxFiltersPerPacket is the limit of AWS IoT, which hangs up on a packet with more.
const maxFiltersPerPacket = 8

var errSessionLost = errors.New("the broker no longer had edgelog's session, so any messages that were published while edgelog was away are lost: " +
	"turn on the broker's persistence, and let it keep sessions for longer")

// subscriptions are the state of one connection's filters.
type subscriptions struct {
	filters     []string
	known       []string // the filters that this folder has subscribed to before
	filtersName string   // the position that holds them

	unanswered map[uint16][]string // by packet id
	refused    []string
}

// requestTopics subscribes even in a session that was kept, which may have ended before it got that far.
func (s *session) requestTopics() error {
	if stored := s.feed.Positions(s.filtersName)[s.filtersName]; len(stored) > 0 {
		s.known = strings.Split(string(stored), "\n")
	}
	if len(s.known) > 0 && !s.welcome.resumed {
		s.feed.Loss(errSessionLost)
	}
	var requests bytes.Buffer
	var id uint16
	s.unanswered = map[uint16][]string{}
	for filters := range slices.Chunk(s.filters, maxFiltersPerPacket) {
		id++
		s.unanswered[id] = filters
		if err := s.subscribe(&requests, id, filters, s.known); err != nil {
			return err
		}
	}
	for filters := range slices.Chunk(without(s.known, s.filters), maxFiltersPerPacket) {
		id++
		if err := s.unsubscribe(&requests, id, filters); err != nil {
			return err
		}
	}
	s.send(requests.Bytes)
	return nil
}

func without(filters, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(filters), func(filter string) bool { return slices.Contains(unwanted, filter) })
}

// subscribed takes the answer to one request. The source runs once it has them all.
func (s *session) subscribed(p packet) error {
	filters, isAwaited := s.unanswered[p.id()]
	if !isAwaited {
		return errMalformed
	}
	delete(s.unanswered, p.id())
	codes, err := granted(p, len(filters))
	if err != nil {
		return err
	}
	for i, filter := range filters {
		var problem error
		if codes[i] > 2 {
			s.refused = append(s.refused, filter)
			problem = fmt.Errorf("the broker refused the topic %s with code %#x: check its access rules", filter, codes[i])
		} else if codes[i] == 0 {
			problem = fmt.Errorf("the broker grants only QoS 0 for %s, so it keeps nothing while edgelog is away", filter)
		}
		s.feed.Problem(filter, problem)
	}
	if len(s.unanswered) > 0 {
		return nil
	}
	accepted := without(s.filters, s.refused)
	if len(accepted) == 0 {
		return errors.New("the broker refused every topic")
	}
	s.feed.Running("MQTT " + string(s.dialect))
	if slices.Equal(accepted, s.known) {
		return nil
	}
	return s.feed.Write(store.Batch{Positions: []store.Position{{Name: s.filtersName, Value: []byte(strings.Join(accepted, "\n"))}}}, nil)
}

// isKnown reports whether an earlier subscription has had its chance at a topic's retained message.
func (s *session) isKnown(name string) bool {
	return slices.ContainsFunc(s.known, func(filter string) bool {
		pattern, err := topic.Parse(filter)
		return err == nil && pattern.Match(name, nil)
	})
}
