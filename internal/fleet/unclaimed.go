package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
)

// A gateway names only the objects that its data folder knows. One that replaced another, and has not restored it,
// knows none of the earlier ones under its name. Those are unclaimed, and the hub adds them by itself. It lists a
// gateway's objects now and then, and asks which of the marks in their names the gateway knows.

const (
	// unclaimedLife is how long a survey that found unclaimed objects is trusted. The gateway that uploaded them may still be changing them.
	unclaimedLife = time.Minute
	// surveyLife is that for a survey that found none. A clone of the gateway may have begun to upload since.
	surveyLife = 10 * time.Minute
)

// A survey is what the hub has found of one gateway's objects.
type survey struct {
	bucket    string
	run       string // of the gateway; empty until it has answered
	listed    time.Time
	unclaimed []reader.Listed // before settle, every object that was listed
}

// surveyOf lists the gateway's objects, unless an earlier survey still holds. It must come before the request: a
// gateway notes a mark before it uploads, so then it knows those of all its own objects in the listing.
func (f *Fleet) surveyOf(ctx context.Context, gateway string) (survey, error) {
	bucket := f.gateways.Bucket()
	if stored, ok := f.surveys.Load(gateway); ok {
		s := stored.(survey)
		if age := time.Since(s.listed); s.bucket == bucket && (age < unclaimedLife || len(s.unclaimed) == 0 && age < surveyLife) {
			return s, nil
		}
	}
	objects, err := f.Uploads(ctx, gateway)
	return survey{bucket: bucket, listed: time.Now(), unclaimed: objects}, err
}

func (s survey) marks() []string {
	marks := map[string]bool{}
	for _, o := range s.unclaimed {
		marks[manifest.MarkOf(o.Name)] = true
	}
	return slices.Sorted(maps.Keys(marks))
}

// settle keeps the objects whose marks the gateway does not know.
func (s survey) settle(run string, unknownMarks []string) survey {
	var unclaimed []reader.Listed
	slices.Sort(unknownMarks)
	for _, o := range s.unclaimed {
		if _, isUnknown := slices.BinarySearch(unknownMarks, manifest.MarkOf(o.Name)); isUnknown {
			unclaimed = append(unclaimed, o)
		}
	}
	s.run, s.unclaimed = run, unclaimed
	return s
}

// unknownMarks gives the request's marks that belong neither to this folder nor to an object that it has restored.
func (a *answer) unknownMarks() ([]string, error) {
	if len(a.Marks) == 0 {
		return nil, nil
	}
	own, err := a.folder.Manifest.Marks()
	unknown := slices.DeleteFunc(slices.Clone(a.Marks), own.Cover)
	for seg := range a.snapshot.Version.Within(func(*manifest.Chunk) bool { return len(unknown) > 0 }) {
		if seg.Object != nil {
			unknown = slices.DeleteFunc(unknown, func(mark string) bool { return mark == manifest.MarkOf(seg.Object.Name) })
		}
	}
	return unknown, err
}

// Unclaimed names the gateways of the scope that have objects in the bucket of which they know nothing.
// It also says for which gateways it could not tell, and why.
func (f *Fleet) Unclaimed(ctx context.Context) (names []string, unchecked map[string]error) {
	nothing := scan.Query{Since: time.Unix(1, 0), Until: time.Unix(1, 0)}
	members, _ := f.members(ctx, &nothing) // those that are only in the bucket have nobody to ask
	var asking sync.WaitGroup
	for _, m := range members {
		if m.isEnrolled {
			f.surveys.Delete(m.name) // so that the bucket is listed anew
			asking.Go(func() { m.reply, m.lag = f.ask(ctx, m.name, newRequest(kindScan, &nothing)) })
		}
	}
	asking.Wait()
	defer closeAll(members)
	unchecked = map[string]error{}
	for _, m := range members {
		switch {
		case !m.isEnrolled:
		case m.lag != nil:
			unchecked[m.name] = m.lag
		case len(m.reply.unclaimed) > 0:
			names = append(names, m.name)
		case m.reply.listingErr != nil:
			unchecked[m.name] = m.reply.listingErr
		}
	}
	return names, unchecked
}
