package config

import (
	"fmt"

	"edgelog/internal/parse"
	"edgelog/internal/parse/profile"
)

// ProfileSet returns the user's profiles and the built-in ones.
func (c *Config) ProfileSet() *profile.Set {
	if c.profileSet == nil {
		return profile.BuiltIn()
	}
	return c.profileSet
}

// loadProfiles also checks the names that sources give.
func (c *Config) loadProfiles() (err error) {
	if len(c.Profiles) > 0 { // most commands need not read the built-in ones
		if c.profileSet, err = profile.NewSet(c.Profiles); err != nil {
			return err
		}
	}
	for _, r := range c.Sources.readings() {
		if err := (&parse.Options{Profile: r.Profile, Profiles: c.profileSet}).Check(); err != nil {
			return fmt.Errorf("sources: %w", err)
		}
	}
	return nil
}

func (s *Sources) readings() (all []Reading) {
	for _, source := range s.MQTT {
		all = append(all, source.Reading)
	}
	for _, source := range s.Syslog {
		all = append(all, source.Reading)
	}
	for _, source := range s.Kafka {
		all = append(all, source.Reading)
	}
	for _, source := range s.File {
		all = append(all, source.Reading)
	}
	for _, source := range s.Journal {
		all = append(all, source.Reading)
	}
	return all
}
