package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/cold"
	"edgelog/store"
)

// Relist finds the cold objects again after the catalog was rebuilt. Otherwise it does nothing.
// A home that cannot be listed does not keep the others' records from answers.
func (c *Compactor) Relist(ctx context.Context) error { return c.relist(ctx, c.options.Load()) }

func (c *Compactor) relist(ctx context.Context, opts *Options) error {
	if !c.store.Unlisted() {
		return nil
	}
	if c.tiers == nil {
		return errNoTiers
	}
	if err := c.listing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.listing.Release(1)
	if !c.store.Unlisted() {
		return nil
	}
	if len(c.store.Homes()) == 0 {
		if err := c.findHomes(ctx, opts); err != nil {
			return err
		}
	}
	var objects []store.Object
	var failures error
	for _, home := range c.store.Homes() {
		found, err := c.tiers.List(ctx, home)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%w; if it is gone for good, run: edgelog forget '%s'", err, home.Tier))
			continue
		}
		objects = append(objects, found...)
	}
	if failures != nil {
		return errors.Join(failures, c.store.AdoptSome(ctx, objects))
	}
	if err := c.store.Adopt(ctx, objects); err != nil {
		return err
	}
	c.hurry()
	return nil
}

// findHomes takes the tiers of the options for the homes that were lost with the catalog, if they
// have objects under this gateway's name. If none has, the name or a URL may be wrong.
func (c *Compactor) findHomes(ctx context.Context, opts *Options) error {
	var homes []store.Home
	for _, url := range opts.coldURLs() {
		home := cold.HomeOf(url, opts.Gateway)
		objects, err := c.tiers.List(ctx, home)
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			homes = append(homes, home)
		}
	}
	for _, home := range homes {
		if err := c.store.AddHome(home); err != nil {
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
