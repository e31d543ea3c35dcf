package cold

import (
	"cmp"
	"slices"
	"time"

	"edgelog/internal/storage/reader"
)

// A Gateway sums up one gateway's objects in a bucket.
type Gateway struct {
	Name       string    `json:"gateway"`
	Objects    int       `json:"objects"`
	Bytes      int64     `json:"bytes"`
	Oldest     time.Time `json:"oldest"` // of its records' times, to the second
	Newest     time.Time `json:"newest"`
	LastUpload time.Time `json:"last_upload"`
	// UploadedUpTo is Newest, but takes no record for later than its upload, whatever its device's clock said.
	UploadedUpTo time.Time `json:"uploaded_up_to"`
	Stopped      bool      `json:"stopped"`
}

// SumGateways sums up objects by gateway, in order of name. One has stopped if it has been silent for
// that long, or with a silence of 0, for twice the longest of its latest pauses and at least a day.
func SumGateways(objects []reader.Listed, now time.Time, silence time.Duration) (gateways []Gateway) {
	objects = slices.SortedFunc(slices.Values(objects), func(a, b reader.Listed) int {
		return cmp.Or(cmp.Compare(a.Gateway, b.Gateway), a.Uploaded.Compare(b.Uploaded))
	})
	for len(objects) > 0 {
		g, own := Gateway{Name: objects[0].Gateway}, objects
		oldest, newest, upTo := own[0].Oldest, own[0].Newest, newestByUpload(own[0])
		for ; len(objects) > 0 && objects[0].Gateway == g.Name; objects = objects[1:] {
			g.Objects, g.Bytes, g.LastUpload = g.Objects+1, g.Bytes+objects[0].Size, objects[0].Uploaded.UTC().Truncate(time.Second)
			oldest, newest, upTo = min(oldest, objects[0].Oldest), max(newest, objects[0].Newest), max(upTo, newestByUpload(objects[0]))
		}
		g.Oldest, g.Newest = time.Unix(0, oldest).UTC(), time.Unix(0, newest).UTC().Truncate(time.Second)
		g.UploadedUpTo = time.Unix(0, upTo).UTC().Truncate(time.Second)
		g.Stopped = now.Sub(g.LastUpload) > cmp.Or(silence, usualSilence(own[:g.Objects]))
		gateways = append(gateways, g)
	}
	return gateways
}

// newestByUpload is the time of an object's newest record, which cannot have arrived after its upload.
func newestByUpload(object reader.Listed) int64 {
	return min(object.Newest, object.Uploaded.UnixNano())
}

// usualSilence goes by the spans of objects too, which are all there is to go by after a first upload.
func usualSilence(byUpload []reader.Listed) time.Duration {
	const latest, longestSpan = 20, 7 * 24 * time.Hour
	longest := 12 * time.Hour
	byUpload = byUpload[max(0, len(byUpload)-latest):]
	for i, object := range byUpload {
		longest = max(longest, object.Uploaded.Sub(byUpload[max(0, i-1)].Uploaded), min(time.Duration(newestByUpload(object)-object.Oldest), longestSpan))
	}
	return 2 * longest
}
