package cli

import (
	"cmp"
	"slices"
	"strings"

	"edgelog/internal/text/units"
	"edgelog/store"
)

// unparsedShown is enough lines to see what is wrong with a file, and few enough to read.
const unparsedShown = 10

// An ingestSummary adds up the results of all chunks of all files.
type ingestSummary struct {
	Accepted        int      `json:"accepted"`
	Duplicates      int      `json:"duplicates"`
	Replayed        int      `json:"replayed,omitempty"` // those of Duplicates that an earlier run stored
	Dropped         int      `json:"dropped,omitempty"`  // by a stream's drop_when
	Unparsed        int      `json:"unparsed"`
	Refused         int      `json:"refused"`
	Unstamped       int      `json:"unstamped"`
	Profiles        []string `json:"profiles,omitempty"`
	DeviceKeys      []string `json:"device_keys,omitempty"`
	TimeKeys        []string `json:"time_keys,omitempty"`
	LikelyDeviceKey string   `json:"likely_device_key,omitempty"`
	NotUTF8         bool     `json:"not_utf8,omitempty"`

	isDry    bool
	toRepeat string // the advice on how to ingest again without skipping anything
	replies  int
	shown    int // unparsed lines
}

// add counts a result, and names its bad lines at once: the input may never end.
func (s *ingestSummary) add(file string, result store.AppendResult) {
	s.replies++
	s.Accepted += result.Accepted
	s.Duplicates += result.Duplicates
	s.Replayed += result.Replayed
	s.Dropped += result.Dropped
	s.Unparsed += result.Unparsed
	s.Refused += len(result.Refused) + result.Unlisted
	s.Unstamped += min(result.Unstamped, result.Accepted)
	s.Profiles, s.LikelyDeviceKey = addKey(s.Profiles, result.Profile), cmp.Or(s.LikelyDeviceKey, result.LikelyDeviceKey)
	s.DeviceKeys = addKey(s.DeviceKeys, result.DeviceKey)
	s.TimeKeys = addKey(s.TimeKeys, result.TimeKey)
	s.NotUTF8 = s.NotUTF8 || result.NotUTF8

	for _, line := range result.Malformed[:min(len(result.Malformed), unparsedShown-s.shown)] {
		notef("%s:%d: %s; kept as text", file, line.Line, line.Reason)
		s.shown++
	}
	for _, line := range result.Refused {
		notef("%s:%d: %s; not stored", file, line.Line, line.Reason)
	}
	if result.Unlisted > 0 {
		notef("%s: %s more refused", file, units.Count(result.Unlisted, "line"))
	}
}

func addKey(keys []string, key string) []string {
	if key == "" || slices.Contains(keys, key) {
		return keys
	}
	return append(keys, key)
}

func (s *ingestSummary) print(format *reportFormat) error {
	if format.isJSON() && !s.isDry {
		return printJSON(s)
	}
	counts := []string{"Stored " + units.Count(s.Accepted, "record")}
	if s.isDry {
		counts[0] = "Stored nothing. Read " + units.Count(s.Accepted, "record") + " from the start"
	}
	if s.Replayed > 0 {
		counts = append(counts, "skipped "+units.Count(s.Replayed, "record")+" that an earlier run stored")
	}
	if s.Duplicates > s.Replayed {
		counts = append(counts, "dropped "+units.Count(s.Duplicates-s.Replayed, "duplicate"))
	}
	if s.Dropped > 0 {
		counts = append(counts, "dropped "+units.Count(s.Dropped, "record")+" by drop_when")
	}
	if s.Unparsed > 0 {
		counts = append(counts, "kept "+units.Count(s.Unparsed, "unparsed line")+" as text")
	}
	if s.Refused > 0 {
		counts = append(counts, "refused "+units.Count(s.Refused, "line"))
	}
	notef("%s.", strings.Join(counts, ", "))
	if s.Replayed > 0 {
		notef("Those are skipped even if 'delete' or retention has removed them since. To store the whole input again, %s; that also repeats those which are still stored.", s.toRepeat)
	}
	if s.Accepted > 0 {
		s.printKeys()
	}
	if s.NotUTF8 {
		notef("Some text is not UTF-8, and was kept as it is. To make it readable, name its --encoding, such as windows-1252, gbk or utf-16le.")
	}
	if s.Unstamped > 0 && s.Accepted > 0 {
		notef("%s had no believable time and took the time of arrival; see --time-key and --time-format.",
			units.Count(s.Unstamped, "record"))
	}
	return nil
}

func (s *ingestSummary) printKeys() {
	profiles := ""
	if len(s.Profiles) > 0 {
		profiles = "Profile: " + strings.Join(s.Profiles, ", ") + ". "
	}
	notef("%sDevice key: %s. Time key: %s.", profiles,
		cmp.Or(strings.Join(s.DeviceKeys, ", "), "none (see --device-key and --device)"), cmp.Or(strings.Join(s.TimeKeys, ", "), "none"))
	if len(s.DeviceKeys) == 0 && s.LikelyDeviceKey != "" {
		notef("The key %s may name the device. If it does, give it as --device-key.", s.LikelyDeviceKey)
	}
}
