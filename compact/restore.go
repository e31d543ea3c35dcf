package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
	"edgelog/internal/text/units"
)

// Restore is adopt.Restore, and also clears the cache of the objects that the home's gateway has deleted.
// It fills in the request's Elsewhere, which adopt.TakeOver needs too.
func (c *Compactor) Restore(ctx context.Context, request *adopt.Request) (outcome adopt.Outcome, err error) {
	if c.tiers == nil {
		return outcome, errNoTiers
	}
	otherDisk, err := c.reviewUnlisted(ctx, request)
	if err != nil {
		return outcome, err
	}
	// An upload meanwhile would be of records that the bucket may have already.
	err = c.tierWriter.inTurn(ctx, func() (err error) {
		outcome, err = adopt.Restore(ctx, c.folder, c.reader, *request)
		return err
	})
	if err != nil {
		return outcome, err
	}
	if otherDisk != nil {
		outcome.Incomplete = append(outcome.Incomplete, fmt.Sprintf("%s of an earlier restore or upload cannot be read now: %v",
			units.Count(len(request.Elsewhere), "object"), otherDisk))
	}
	c.lister.namesakes.advise(request.Home, "")
	c.hurry()
	return outcome, nil
}

// reviewUnlisted goes through the gateway's objects that are not in the listing as the folder knows them. It notes
// those that are on another disk, with one's cause, and drops the others from the cache.
func (c *Compactor) reviewUnlisted(ctx context.Context, request *adopt.Request) (otherDisk, err error) {
	isListed := map[string]bool{}
	for _, object := range request.Listed {
		isListed[object.Name] = true
	}
	var unlisted []manifest.Object
	isSameTier := map[string]bool{request.Home.Tier: true}
	for seg := range c.version().All() {
		if !seg.IsUploaded() || seg.Object.Home().Prefix != request.Home.Prefix {
			continue
		}
		if isListed[seg.Object.Name] {
			isSameTier[seg.Object.Tier] = true
		}
		if !isListed[seg.Object.Name] || seg.Object.Tier != request.Home.Tier {
			unlisted = append(unlisted, *seg.Object)
		}
	}
	request.Elsewhere = map[string]bool{}
	for _, object := range unlisted {
		if !isSameTier[object.Tier] {
			continue
		}
		here := object
		here.Tier = request.Home.Tier
		if cause := c.tiers.CheckDisk(ctx, here); cause != nil {
			request.Elsewhere[object.Name], otherDisk = true, cause
		} else if object.Borrowed || isListed[object.Name] {
			if err := c.tiers.Uncache(object); err != nil {
				return nil, err
			}
		}
	}
	return otherDisk, nil
}

// namesakes remembers what was found under this gateway's name in the homes that its folder had not used.
type namesakes struct {
	mutex  sync.Mutex
	advice map[manifest.Home]string // empty if there is nothing to restore
}

func (n *namesakes) advise(home manifest.Home, advice string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.advice == nil {
		n.advice = map[manifest.Home]string{}
	}
	n.advice[home] = advice
}

func (n *namesakes) hasLookedAt(home manifest.Home) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	_, looked := n.advice[home]
	return looked
}

func (n *namesakes) all() (advice []string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, text := range n.advice {
		if text != "" {
			advice = append(advice, text)
		}
	}
	slices.Sort(advice)
	return advice
}

// suggestRestore looks for objects under this gateway's name in a tier that its folder has not used.
func (l *lister) suggestRestore(ctx context.Context, url string) error {
	opts := l.options.Load()
	home := cold.HomeOf(url, opts.Gateway)
	if l.version().NeedsListing || slices.Contains(l.version().Homes, home) || l.namesakes.hasLookedAt(home) {
		return nil
	}
	objects, err := l.tiers.List(ctx, home)
	if err != nil {
		return err
	}
	advice := ""
	if len(objects) > 0 {
		advice = fmt.Sprintf("%s already has %s of a gateway named %s, which this folder knows nothing of. If it replaces that gateway, "+
			"%s their records back; if not, give this one another name", url, units.Count(len(objects), "object"), opts.Gateway, remedy.ARestore)
		l.folder.Log.Warn(advice)
	}
	l.namesakes.advise(home, advice)
	return nil
}

// tryNewTiers lists each tier that the folder has not used yet, since the first upload may be weeks away. A bucket that
// is missing or refuses the keys thus shows while somebody is still at the site. It also suggests restores.
func (l *lister) tryNewTiers(ctx context.Context) (failures error) {
	opts := l.options.Load()
	if rates, _ := opts.rates(); l.tiers == nil || opts.OnDemand || rates.Upload == Paused {
		return nil
	}
	for _, url := range opts.coldURLs() {
		if err := l.suggestRestore(ctx, url); !cold.IsFolder(url) { // a folder is not there until the first flush makes it
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
