// Package profile holds what is known of the records that particular programs write. That knowledge is
// data: the built-in profiles are TOML files in the form that users write.
package profile

import (
	"embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"edgelog/internal/text/remedy"
)

// None is the name that turns off all profiles, and the reading of wrapped records.
const None = "none"

// MaxProfiles is small enough for the parser to keep a record's candidate profiles as bits of one uint64. See Set.Triggered.
const MaxProfiles = 60

// A Spec says how to recognise one kind of record, and where its parts are. Keys are paths such as
// tags.host, spelled exactly. Of the keys for a part, the first that a record has gives it.
type Spec struct {
	Description string `toml:"description,omitempty"`
	// When has sets of keys. The profile fits a record that has all the keys of one set.
	// In a path, [] is an array's elements, and a leading * is any key.
	When [][]string `toml:"when,omitempty"`

	Time   []string `toml:"time,omitempty"`
	Device []string `toml:"device,omitempty"` // here, and for Type and Module, "{a}-{b}" joins the values of keys
	Type   []string `toml:"type,omitempty"`
	Level  []string `toml:"level,omitempty"`
	Module []string `toml:"module,omitempty"`
	Msg    []string `toml:"msg,omitempty"`
	Seq    []string `toml:"seq,omitempty"`

	NumberedLevels string   `toml:"numbered_levels,omitempty"` // "syslog" for 0 to 7, "pino" for 10 to 60
	TimeSum        []string `toml:"time_sum,omitempty"`        // keys whose seconds add up to the time
	// Topic is a regular expression. If it is set, the profile fits only messages whose topic matches,
	// and its group "device" names the device where the source does not. With no When, that is all the profile does.
	Topic string `toml:"topic,omitempty"`

	Records string   `toml:"records,omitempty"` // the key of an array of records; * for every key, which then names the device
	Inherit []string `toml:"inherit,omitempty"` // keys that also hold for the later records of an array
	Inner   string   `toml:"inner,omitempty"`   // the key whose text is a record to be read in turn
}

// A Profile is a Spec that is ready for use.
type Profile struct {
	Spec
	Name        string
	IsBuiltIn   bool
	LevelDigits int // that a numbered level has; 0 if levels are not numbered

	topic *regexp.Regexp
}

func newProfile(name string, spec Spec) (p *Profile, err error) {
	p = &Profile{Spec: spec, Name: name, LevelDigits: map[string]int{"syslog": 1, "pino": 2}[spec.NumberedLevels]}
	switch {
	case name == None:
		return nil, errors.New("that name turns profiles off: choose another")
	case spec.NumberedLevels != "" && p.LevelDigits == 0:
		return nil, errors.New(`numbered_levels is "syslog" or "pino"`)
	case slices.ContainsFunc(spec.When, func(keys []string) bool { return len(keys) == 0 }):
		return nil, errors.New("each list in when needs a key")
	case strings.Contains(spec.Records, "."):
		return nil, errors.New("records must be a key at the top of the record")
	}
	for _, key := range slices.Concat(spec.Device, spec.Type, spec.Module) {
		if strings.Count(key, "{") != strings.Count(key, "}") {
			return nil, fmt.Errorf("the braces of %q do not match", key)
		}
	}
	if spec.Topic != "" {
		if p.topic, err = regexp.Compile(spec.Topic); err != nil {
			return nil, fmt.Errorf("topic is no regular expression: %w", err)
		}
	}
	return p, nil
}

// MatchTopic reports whether the profile fits a message with this topic, and gives the device that the topic names, if any.
func (p *Profile) MatchTopic(topic string) (device string, ok bool) {
	if p.topic == nil {
		return "", true
	}
	groups := p.topic.FindStringSubmatch(topic)
	if at := p.topic.SubexpIndex("device"); groups != nil && at > 0 {
		device = groups[at]
	}
	return device, groups != nil
}

// TOML spells the profile as a table of the configuration.
func (p *Profile) TOML() []byte {
	if p.IsBuiltIn {
		text, _ := builtInFiles.ReadFile("builtin/" + p.Name + ".toml")
		return text
	}
	text, _ := toml.Marshal(file{map[string]Spec{p.Name: p.Spec}}) // strings and lists always encode
	return text
}

type file struct {
	Profiles map[string]Spec `toml:"profiles"`
}

// A Set is the profiles to choose from, in the order in which they are tried. It never changes.
type Set struct {
	All      []*Profile
	triggers map[string]uint64
}

//go:embed builtin/*.toml
var builtInFiles embed.FS

// BuiltIn returns the set that has no profile of the user's.
var BuiltIn = sync.OnceValue(func() *Set {
	s := &Set{}
	entries, _ := builtInFiles.ReadDir("builtin")
	for _, entry := range entries {
		var f file
		name := strings.TrimSuffix(entry.Name(), ".toml")
		text, _ := builtInFiles.ReadFile("builtin/" + entry.Name())
		unread := toml.Unmarshal(text, &f)
		p, err := newProfile(name, f.Profiles[name])
		if err := errors.Join(unread, err); err != nil {
			panic(fmt.Sprintf("the built-in profile %s: %v", name, err))
		}
		p.IsBuiltIn = true
		s.add(p)
	}
	return s
})

// NewSet puts the user's profiles before the built-in ones. One with a built-in name takes its place.
func NewSet(specs map[string]Spec) (*Set, error) {
	if len(specs) == 0 {
		return BuiltIn(), nil
	}
	if most := MaxProfiles - len(BuiltIn().All); len(specs) > most {
		return nil, fmt.Errorf("there are %d profiles, and may be %d", len(specs), most)
	}
	s := &Set{}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		p, err := newProfile(name, specs[name])
		if err != nil {
			return nil, fmt.Errorf("profiles.%s: %w", name, err)
		}
		s.add(p)
	}
	for _, p := range BuiltIn().All {
		if _, isReplaced := specs[p.Name]; !isReplaced {
			s.add(p)
		}
	}
	return s, nil
}

func (s *Set) add(p *Profile) {
	if s.triggers == nil {
		s.triggers = map[string]uint64{}
	}
	for _, keys := range p.When {
		s.triggers[keys[0]] |= 1 << len(s.All)
	}
	s.All = append(s.All, p)
}

// DeviceInTopic asks the profiles that have no When for the device that a topic names. It returns nil if none knows.
func (s *Set) DeviceInTopic(topic string) (*Profile, string) {
	for _, p := range s.All {
		if len(p.When) > 0 {
			continue
		}
		if device, _ := p.MatchTopic(topic); device != "" {
			return p, device
		}
	}
	return nil, ""
}

// Find returns the profile with a name, or says that there is none.
func (s *Set) Find(name string) (*Profile, error) {
	if at := slices.IndexFunc(s.All, func(p *Profile) bool { return p.Name == name }); at >= 0 {
		return s.All[at], nil
	}
	return nil, fmt.Errorf("there is no profile %q: %s", name, remedy.ListProfiles)
}

// Triggered returns a mask of the profiles that are worth trying on a record with this path. Bit i is set if the path is
// the first key of one of the sets in All[i].When.
func (s *Set) Triggered(path string) uint64 {
	if rest := afterFirstKey(path); rest != "" {
		return s.triggers[path] | s.triggers["*"+rest]
	}
	return s.triggers[path]
}

// Names reports whether a profile's key stands for a path.
func Names(key, path string) bool {
	return key == path || len(key) > 1 && key[0] == '*' && key[1:] == afterFirstKey(path)
}

func afterFirstKey(path string) string {
	return path[strings.IndexAny(path+".", ".["):]
}
