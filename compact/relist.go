package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// A lister finds what the tiers hold that the manifest does not know.
type lister struct {
	*shared
	busy      *semaphore.Weighted
	namesakes namesakes
}

// Relist finds the cold objects again after the catalog was rebuilt. Otherwise it does nothing.
// A home that cannot be listed does not keep the others' records from answers.
func (c *Compactor) Relist(ctx context.Context) error { return c.lister.relist(ctx, c.options.Load()) }

func (l *lister) relist(ctx context.Context, opts *Options) error {
	if !l.version().NeedsListing {
		return nil
	}
	if l.tiers == nil {
		return errNoTiers
	}
	if l.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer l.busy.Release(1)
	if !l.version().NeedsListing {
		return nil
	}
	if len(l.version().Homes) == 0 {
		if err := l.findHomes(ctx, opts); err != nil {
			return err
		}
	}
	var objects []manifest.Object
	var failures error
	for _, home := range l.version().Homes {
		found, err := l.tiers.List(ctx, home)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%w; if it is gone for good, %s '%s'", err, remedy.Forget, home.Tier))
			continue
		}
		objects = append(objects, found...)
	}
	if failures != nil {
		return errors.Join(failures, adopt.Some(ctx, l.folder, l.reader, objects))
	}
	if err := adopt.All(ctx, l.folder, l.reader, objects); err != nil {
		return err
	}
	l.hurry()
	return nil
}

// findHomes takes the tiers of the options for the homes that were lost with the catalog, if they
// have objects under this gateway's name. If none has, the name or a URL may be wrong.
func (l *lister) findHomes(ctx context.Context, opts *Options) error {
	var homes []manifest.Home
	for _, url := range opts.coldURLs() {
		home := cold.HomeOf(url, opts.Gateway)
		objects, err := l.tiers.List(ctx, home)
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			homes = append(homes, home)
		}
	}
	for _, home := range homes {
		if err := adopt.AddHome(ctx, l.folder.Manifest, home); err != nil {
			return err
		}
	}
	return nil
}

// coldURLs lists each tier of the options once.
func (o *Options) coldURLs() []string {
	urls := []string{o.ColdURL}
	for _, stream := range o.Streams {
		urls = append(urls, stream.ColdURL)
	}
	slices.Sort(urls)
	return slices.DeleteFunc(slices.Compact(urls), func(url string) bool { return url == "" })
}
