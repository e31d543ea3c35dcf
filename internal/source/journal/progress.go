package journal

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// maxBoots is how many boots a position remembers. A power cut soon after a start can take all of a boot's entries.
const maxBoots = 4

// A place says where an entry is in the journal.
type place struct {
	Cursor    string `json:"cursor"`
	Boot      string `json:"boot"`
	Monotonic uint64 `json:"monotonic"` // microseconds since that boot
}

func placeOf(entry []byte) place {
	found := gjson.GetManyBytes(entry, "__CURSOR", "_BOOT_ID", "__MONOTONIC_TIMESTAMP")
	return place{Cursor: found[0].Str, Boot: found[1].Str, Monotonic: found[2].Uint()}
}

// A progress has the last stored entry of each recent boot, and ends with the last of all. It is stored as JSON.
type progress []place

func decodeProgress(stored []byte) (p progress, err error) {
	if stored == nil {
		return nil, nil
	}
	if err := json.Unmarshal(stored, &p); err != nil {
		return nil, fmt.Errorf("cannot read the stored cursor: give the source another name to start anew: %w", err)
	}
	return p, nil
}

func (p progress) encode() []byte {
	encoded, _ := json.Marshal(p) // strings and numbers cannot fail
	return encoded
}

func (p progress) advance(to place) progress {
	if to.Cursor == "" {
		return p
	}
	p = append(slices.DeleteFunc(p, func(known place) bool { return known.Boot == to.Boot }), to)
	return slices.Delete(p, 0, max(len(p)-maxBoots, 0))
}

// covers reports whether reading had got as far as an entry.
func (p progress) covers(entry place) bool {
	return slices.ContainsFunc(p, func(known place) bool {
		return known.Cursor == entry.Cursor || known.Boot == entry.Boot && known.Monotonic > entry.Monotonic
	})
}
