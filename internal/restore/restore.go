// Package restore brings the records of a gateway back from its cold tier, into a folder that replaces it.
// It puts the steps in order: package adopt enters the objects, and others then learn of them.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/compact/adopt"
	"edgelog/compact/erase"
	"edgelog/compact/expire"
	"edgelog/internal/export"
	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/text/remedy"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

var (
	// ErrNoGateway means that the tier has no gateway of the name, or several and no name was given.
	ErrNoGateway = errors.New("the gateway was not found")
	// ErrMayBeRunning refuses to take over from a gateway that has uploaded lately.
	ErrMayBeRunning = errors.New("it may still be running")
)

// Options say whose records to bring back.
type Options struct {
	ColdURL string // the store's own tier if empty
	Gateway string // if empty, the one with this gateway's name, or else the tier's only one
	// TakeOver lets this folder expire and delete the objects from now on. Without it, they are only read.
	TakeOver bool
	Force    bool // take over even from a gateway that has uploaded lately
	// Identity has a recovery key, as in an age identity file, if the objects are encrypted. The folder gets
	// the old gateway's own keys with it, and does not keep it.
	Identity string
}

// A Result describes what the folder now has of the gateway.
type Result struct {
	cold.Gateway
	Records    int64    `json:"records"`
	TakenOver  bool     `json:"taken_over"`
	Keys       int      `json:"keys,omitempty"`                 // of the old gateway, with which the folder now reads its encrypted objects
	Deletions  int      `json:"unfinished_deletions,omitempty"` // whose records are among Records, and in no answer
	Incomplete []string `json:"incomplete,omitempty"`

	MovedFrom []string `json:"moved_from,omitempty"` // other URLs under which the folder knew the objects
	// In a copy of the old gateway's folder, these count its records that the objects hold too, and those that were deleted from them.
	Shared int64 `json:"shared_records,omitempty"`
	Erased int64 `json:"erased_records,omitempty"`

	PendingRetentions []expire.PendingRetention `json:"pending_retentions,omitempty"`
}

// A Restorer has the parts that a restore works with.
type Restorer struct {
	Folder    *storage.Folder
	Reader    *reader.Reader
	Tiers     *cold.Tiers
	Compactor *compact.Compactor
	Exporter  *export.Exporter
}

// Run restores a gateway into the folder of the one named own. It is safe to run again.
func (r Restorer) Run(ctx context.Context, options Options, own string) (Result, error) {
	gateway, objects, err := r.findGateway(ctx, options.ColdURL, options.Gateway, own)
	if err != nil {
		return Result{}, err
	}
	if options.TakeOver && !options.Force {
		if err := r.refuseIfRunning(objects); err != nil {
			return Result{}, err
		}
	}
	home := cold.HomeOf(options.ColdURL, gateway.Name)
	keys, err := r.Tiers.InheritKeys(ctx, home, options.Identity)
	if err != nil {
		return Result{}, err
	}
	notices, err := r.Tiers.Notices(ctx, home)
	if err != nil {
		return Result{}, err
	}
	listing := adopt.Request{Home: home, Listed: objects, TakingOver: options.TakeOver}
	outcome, err := r.Compactor.Restore(ctx, &listing)
	if err == nil {
		err = r.Exporter.NoteRestore(ctx, gateway.Name, home, options.TakeOver)
	}
	if err == nil && options.TakeOver {
		err = adopt.TakeOver(ctx, r.Folder, listing)
	}
	if err != nil {
		return Result{}, err
	}

	result := sumRestored(gateway, r.Folder.Manifest.Current(), home)
	result.Keys = keys
	result.MovedFrom, result.Shared, result.Erased = outcome.MovedFrom, outcome.Shared, outcome.Erased
	if result.TakenOver {
		result.PendingRetentions = expire.PendingRetentions(r.Folder)
	}
	result.Incomplete = append(r.problemsOf(ctx, home), outcome.Incomplete...)
	for _, notice := range notices {
		notice.Borrowed = !result.TakenOver
		if err := erase.TakeUp(ctx, r.Folder.Manifest, notice); err != nil {
			result.Incomplete = append(result.Incomplete, fmt.Sprintf("deleted records may be back, since the deletion in %s was not taken up: %v", notice.Name, err))
		} else {
			result.Deletions++
		}
	}
	return result, nil
}

// problemsOf reads the devices of the new objects, and lists what is wrong with any of the home's.
func (r Restorer) problemsOf(ctx context.Context, home manifest.Home) []string {
	r.Compactor.BeforeDevices(ctx)
	status, _ := r.Reader.Status(ctx) // it fails only if ctx has ended
	problems := append(status.Problems, r.Compactor.Status().Failures...)
	return slices.DeleteFunc(problems, func(problem string) bool { return !strings.Contains(problem, home.Prefix) })
}

// sumRestored describes what the folder now has in a home. That may be more than the listing, or less.
func sumRestored(gateway cold.Gateway, v *manifest.Version, home manifest.Home) Result {
	result := Result{Gateway: gateway, TakenOver: true}
	result.Objects, result.Bytes = 0, 0
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	for seg := range v.All() {
		if !seg.IsUploaded() || !home.Has(*seg.Object) {
			continue
		}
		result.Objects, result.Bytes = result.Objects+1, result.Bytes+seg.Object.Size
		result.TakenOver = result.TakenOver && !seg.Object.Borrowed
		if !record.IsHidden(seg.Stream) { // so that the count is what status then gives
			result.Records, oldest, newest = result.Records+seg.Records, min(oldest, seg.Oldest), max(newest, seg.Newest)
		}
	}
	if result.Records > 0 {
		result.Oldest, result.Newest = time.Unix(0, oldest).UTC().Truncate(time.Second), time.Unix(0, newest).UTC().Truncate(time.Second)
	}
	return result
}

// refuseIfRunning guards against taking over from a gateway that still counts on its objects.
func (r Restorer) refuseIfRunning(objects []reader.Listed) error {
	others, err := adopt.NotOwned(r.Folder.Manifest, objects)
	if err != nil {
		return err
	}
	if gateways := cold.SumGateways(others, r.Folder.Clock.Wall(), 0); len(gateways) > 0 && !gateways[0].Stopped {
		return fmt.Errorf("%s last uploaded at %s, so %w, and would lose the records that this gateway then expires or deletes: if it is gone for good, %s",
			gateways[0].Name, gateways[0].LastUpload.Format(time.RFC3339), ErrMayBeRunning, remedy.ForceTakeOver)
	}
	return nil
}

// findGateway lists the named gateway's objects. With no name it takes this one's, or the only one's.
func (r Restorer) findGateway(ctx context.Context, tier, name, own string) (cold.Gateway, []reader.Listed, error) {
	wanted := cmp.Or(name, own)
	objects, err := r.Tiers.ListGateways(ctx, tier, wanted)
	isAbsent := err == nil && len(objects) == 0
	if isAbsent && slices.Contains(r.Folder.Manifest.Current().Homes, cold.HomeOf(tier, wanted)) { // it has deleted all that it had
		return cold.Gateway{Name: wanted}, nil, nil
	}
	if isAbsent {
		objects, err = r.Tiers.ListGateways(ctx, tier, "*")
	}
	if err != nil {
		return cold.Gateway{}, nil, err
	}
	gateways := cold.SumGateways(objects, r.Folder.Clock.Wall(), 0)
	switch {
	case len(gateways) == 0:
		return cold.Gateway{}, nil, fmt.Errorf("%w: %s has no gateway's objects: check the bucket and the prefix", ErrNoGateway, tier)
	case len(gateways) == 1 && (!isAbsent || name == ""):
		return gateways[0], objects, nil
	}
	return cold.Gateway{}, nil, fmt.Errorf("%w: %q is not the name of one gateway in %s, which has %s such as %q: %s",
		ErrNoGateway, wanted, tier, units.Count(len(gateways), "gateway"), gateways[0].Name, remedy.PickGateway)
}
