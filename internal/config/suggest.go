package config

import (
	"maps"
	"slices"
	"strings"

	"edgelog/internal/text/typo"
)

// suggestKey finds the first part of a key that its table lacks, and names the nearest that it has.
func suggestKey(key []string) string {
	var paths [][]string
	for _, table := range Tables() {
		header := strings.FieldsFunc(table.Header, func(r rune) bool { return strings.ContainsRune("[.]", r) })
		paths = append(paths, header)
		for _, name := range table.Keys {
			paths = append(paths, append(slices.Clip(header), name))
		}
	}
	for depth, part := range key {
		paths = slices.DeleteFunc(paths, func(path []string) bool { return len(path) <= depth })
		known := map[string]bool{}
		for _, path := range paths {
			known[path[depth]] = true
		}
		if !known[part] && !known["NAME"] {
			delete(known, "*")
			return typo.Suggest(part, slices.Sorted(maps.Keys(known)))
		}
		paths = slices.DeleteFunc(paths, func(path []string) bool { return !slices.Contains([]string{part, "NAME", "*"}, path[depth]) })
	}
	return ""
}

// StreamNames lists the streams that have settings or a route, whether or not they have records.
func (c *Config) StreamNames() []string {
	names := slices.Sorted(maps.Keys(c.Streams))
	for _, route := range c.Routes {
		names = append(names, route.Stream)
	}
	return names
}
