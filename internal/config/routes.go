package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"edgelog/internal/text/typo"
	"edgelog/store"
	"edgelog/store/record"
)

// routedStreams lists the streams to which a route sends records that would otherwise go to logs.
func (c *Config) routedStreams() []string {
	names := map[string]bool{}
	for _, route := range c.Routes {
		names[route.Stream] = true
	}
	delete(names, store.DefaultStream)
	return slices.Sorted(maps.Keys(names))
}

// Questions lists the settings that are valid, but that probably do less than their writer meant.
func (c *Config) Questions() (questions []string) {
	fed := slices.Concat([]string{store.DefaultStream}, record.OwnStreams, c.routedStreams(), c.Sources.streams())
	for _, name := range slices.Sorted(maps.Keys(c.Streams)) {
		if !slices.Contains(fed, name) {
			questions = append(questions, fmt.Sprintf("no route or source feeds [streams.%s], so its settings hold only for senders that name it%s",
				name, typo.Suggest(name, fed)))
		}
	}
	for _, name := range c.routedStreams() {
		if len(c.Streams[store.DefaultStream].KeepFields) > 0 && len(c.Streams[name].KeepFields) == 0 {
			questions = append(questions, fmt.Sprintf("keep_fields of logs does not hold for the records that are routed to %s: give [streams.%[1]s] its own", name))
		}
	}
	return append(questions, c.alertQuestions()...)
}

// streams lists those that the sources name.
func (s *Sources) streams() (names []string) {
	for _, reading := range s.readings() {
		names = append(names, cmp.Or(reading.Stream, store.DefaultStream))
	}
	return names
}
