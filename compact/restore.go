package compact

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/text/units"
)

// Restore is store.Restore, and also clears the cache of the objects that the home's gateway has deleted.
func (c *Compactor) Restore(ctx context.Context, home manifest.Home, listed []reader.Listed) error {
	if c.tiers == nil {
		return errNoTiers
	}
	isListed := map[string]bool{}
	for _, object := range listed {
		isListed[object.Name] = true
	}
	for seg := range c.version().All() {
		if object := seg.Object; object != nil && object.Borrowed && home.Has(*object) && !isListed[object.Name] {
			if err := c.tiers.Uncache(*object); err != nil {
				return err
			}
		}
	}
	if err := adopt.Restore(ctx, c.folder, c.reader, home, listed); err != nil {
		return err
	}
	c.lister.namesakes.advise(home, "")
	return nil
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
// A failure costs only the advice, and the next flush looks again.
func (l *lister) suggestRestore(ctx context.Context, url string) {
	opts := l.options.Load()
	home := cold.HomeOf(url, opts.Gateway)
	if l.version().NeedsListing || slices.Contains(l.version().Homes, home) || l.namesakes.hasLookedAt(home) {
		return
	}
	objects, err := l.tiers.List(ctx, home)
	if err != nil {
		return
	}
	advice := ""
	if len(objects) > 0 {
		advice = fmt.Sprintf("%s already has %s of a gateway named %s, which this folder knows nothing of. If it replaces that gateway, "+
			"'edgelog restore' brings their records back; if not, give this one another name", url, units.Count(len(objects), "object"), opts.Gateway)
		l.folder.Log.Warn(advice)
	}
	l.namesakes.advise(home, advice)
}

// suggestRestores does so at the start for every tier, since the first upload may be weeks away.
func (l *lister) suggestRestores(ctx context.Context) {
	opts := l.options.Load()
	if rates, _ := opts.rates(); l.tiers == nil || opts.OnDemand || rates.Upload == Paused {
		return
	}
	for _, url := range opts.coldURLs() {
		l.suggestRestore(ctx, url)
	}
}
