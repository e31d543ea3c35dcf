package units

import "time"

// StartOfDay gives the first moment of a date in a zone. That is not 00:00 where the clocks skip midnight.
// The date is normalized as time.Date does it, so day 0 is the last of the month before.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	return FromWallClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone)
}

// FromWallClock gives the moment at which a zone's clocks show the date and time that wall has in UTC.
// A time that comes twice is the first of the two. One that is skipped is read as if the clocks had not
// changed yet, so it falls after the change. time.Date promises neither, and may give the day before.
func FromWallClock(wall time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return wall.UTC()
	}
	// No offset is as long as a day, so this is the one before any change that could matter.
	before := offsetAt(wall.Add(-day), zone)
	moment := wall.Add(-before)
	if after := offsetAt(moment, zone); after != before && offsetAt(wall.Add(-after), zone) == after {
		moment = wall.Add(-after)
	}
	return moment.In(zone)
}

func offsetAt(moment time.Time, zone *time.Location) time.Duration {
	_, seconds := moment.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
