package pick

import (
	"context"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
	"edgelog/store/record"
)

// surveyRows make a survey of about 3 MiB.
const surveyRows = 56_000

// A Survey knows, for the first record of each key in a stretch of a listing, which one with that key comes
// before it. Proving that none does takes a search of all the older records, and so the stretch shares one.
type Survey struct {
	oldest, newest record.Place
	keys           map[uint64]surveyed // by hash: keys that collide only make a search start sooner
}

type surveyed struct{ first, previous record.Place }

// Survey looks ahead along a listing, and searches scope for what comes before. Where some records
// cannot be read it learns nothing, and leaves those gaps to Latest.
func (s *Session) Survey(ctx context.Context, listing, scope scan.Query, key Key) (*Survey, error) {
	v := &Survey{oldest: Newest, keys: map[uint64]surveyed{}}
	listing.Limit, listing.OnGap = surveyRows, nil
	_, err := s.read(ctx, listing, key, func(row Row) bool {
		hash := xxh3.HashString(key.Of(&row))
		if known, ok := v.keys[hash]; !ok || row.Place.Compare(known.first) < 0 {
			v.keys[hash] = surveyed{first: row.Place}
		}
		if row.Place.Compare(v.oldest) < 0 {
			v.oldest = row.Place
		}
		if row.Place.Compare(v.newest) > 0 {
			v.newest = row.Place
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	var mutex sync.RWMutex
	scope = scope.Within(time.Time{}, time.Unix(0, v.newest.Time+1))
	scope.Form, scope.ColdLimit, scope.Nested = scan.Full, scan.ColdLeft(s.ColdLimit, s.downloaded), true
	result, err := s.DB.Scan(ctx, scope, func() scan.Visitor {
		return func(block *columnar.Block, _ string, rows []uint32) error {
			v.visit(&mutex, block, rows, key)
			return nil
		}
	})
	if s.downloaded += result.Stats.Downloaded; result.Incomplete != nil {
		v.keys = nil
	}
	return v, err
}

// visit goes by any of a row's values at the key's paths, so it may find too much but never too little.
func (v *Survey) visit(mutex *sync.RWMutex, block *columnar.Block, rows []uint32, key Key) {
	type sighting struct {
		hash uint64
		row  uint32
	}
	var sightings []sighting
	var value []byte
	r := newReader(block, key)
	mutex.RLock()
	for _, row := range rows {
		for i := range key {
			if value = r.appendValue(value[:0], i, row); len(value) == 0 {
				continue
			}
			if hash := xxh3.HashString(jsonvalue.Text(gjson.ParseBytes(value))); v.keys[hash] != (surveyed{}) {
				sightings = append(sightings, sighting{hash, row})
			}
		}
	}
	mutex.RUnlock()
	mutex.Lock()
	defer mutex.Unlock()
	for _, each := range sightings {
		if known, place := v.keys[each.hash], block.Place(each.row); place.Compare(known.first) < 0 && place.Compare(known.previous) > 0 && block.Err() == nil {
			v.keys[each.hash] = surveyed{known.first, place}
		}
	}
}

// Covers reports whether a record is within the stretch. A nil Survey covers none.
func (v *Survey) Covers(place record.Place) bool {
	return v != nil && place.Compare(v.oldest) >= 0 && place.Compare(v.newest) <= 0
}

// start gives the place before which a want's search may start, or false if there is nothing to find.
func (v *Survey) start(want *Want) (record.Place, bool) {
	if v == nil {
		return want.Before, true
	}
	known := v.keys[xxh3.HashString(want.Key)]
	if known.first != want.Before {
		return want.Before, true
	}
	return known.previous.Next(), known.previous != record.Place{}
}
