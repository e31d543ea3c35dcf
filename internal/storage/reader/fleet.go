package reader

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/devicelist"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// maxFleetObjects bounds the objects that one answer can draw on, whose names are all held in memory.
const maxFleetObjects = 1 << 20

// A Listed is an object, with what its name and its bucket say of it.
type Listed struct {
	manifest.Object
	Gateway, Stream string
	Oldest, Newest  int64 // no record of it is outside these
	Uploaded        time.Time

	// Origin is the record.Place.Origin of its records. If it is 0, the object's number in its Fleet is.
	Origin uint64
}

// A Fleet is the objects of any number of gateways, to be read in place of a folder's own records.
// Nothing is read until a query needs it, and nothing is remembered. It never changes.
type Fleet struct {
	objects []Listed // by gateway
	others  []scan.Source
}

// NewFleet takes a listing, and any records of the gateways that are in no object.
func NewFleet(objects []Listed, others ...scan.Source) (*Fleet, error) {
	if len(objects) > maxFleetObjects {
		return nil, fmt.Errorf("%w: one answer can draw on %d objects, and these gateways have %d: name fewer", fault.ErrInvalid, maxFleetObjects, len(objects))
	}
	f := &Fleet{objects: append([]Listed{}, objects...), others: others}
	slices.SortStableFunc(f.objects, func(a, b Listed) int { return cmp.Compare(a.Gateway, b.Gateway) })
	return f, nil
}

// Objects lists them by gateway. It gives nil only for a nil fleet.
func (f *Fleet) Objects() []Listed {
	if f == nil {
		return nil
	}
	return f.objects
}

// sources gives every object, or only the one of the given name.
func (f *Fleet) sources(session *coldSession, only string) (sources []scan.Source) {
	for number := range f.Objects() {
		if object := &f.objects[number]; only == "" || only == object.Name {
			sources = append(sources, scan.Source{Stream: object.Stream, Gateway: object.Gateway, Oldest: object.Oldest, Newest: object.Newest,
				Opener: fleetOpener{object, number, session}})
		}
	}
	if f != nil && only == "" {
		sources = append(sources, f.others...)
	}
	return sources
}

// With gives a reader of the same folder that answers from a fleet too.
func (r *Reader) With(fleet *Fleet) *Reader {
	joined := *r
	joined.fleet = fleet
	return &joined
}

type fleetOpener struct {
	*Listed
	number  int
	session *coldSession
}

func (o fleetOpener) Open(ctx context.Context) (scan.Blocks, error) {
	object, err := o.session.open(ctx, o.Object)
	return fleetObject{object, o}, err
}

// A fleetObject marks its blocks with their gateway, and with a number that keeps their records' places apart from others'.
type fleetObject struct {
	*Object
	from fleetOpener
}

func (o fleetObject) Block(number int) (*block.Block, error) {
	b, err := o.Object.Block(number)
	if err != nil {
		return nil, err
	}
	b.SetOrigin(cmp.Or(o.from.Origin, uint64(o.from.number)))
	return b, b.SetGateway(o.from.Gateway)
}

// fleetDevices is Devices for a fleet: each gateway's in turn.
func (r *Reader) fleetDevices(ctx context.Context, stream string, emit func(Device) error) (incomplete []scan.Gap, err error) {
	objects := slices.DeleteFunc(slices.Clone(r.fleet.objects), func(o Listed) bool { return !record.IsAskedFor(o.Stream, stream) })
	byGateway, unread := map[string]*devicelist.List{}, 0
	var cause error
	r.ReadDirectories(ctx, objects, func(object *Listed, directory segment.Directory, err error) {
		own := cmp.Or(byGateway[object.Gateway], new(devicelist.List))
		byGateway[object.Gateway] = own
		if err == nil {
			err = own.Add(directory)
			own.ReleaseEncoder() // there may be hundreds
		}
		if err != nil {
			unread, cause = unread+1, cmp.Or(cause, err)
		}
	})
	if unread > 0 {
		incomplete = []scan.Gap{scan.Gapf(scan.CauseOf(cause), "the devices of %d of the objects were not read: %v", unread, cause)}
	}
	for _, gateway := range slices.Sorted(maps.Keys(byGateway)) {
		err := byGateway[gateway].Each(func(d *segment.Device) error { return emit(newDevice(gateway, d)) })
		if err != nil {
			return nil, err
		}
	}
	return incomplete, context.Cause(ctx)
}

// ReadDirectories reads the devices of several objects at once, since each takes two round trips, and
// passes on one at a time.
func (r *Reader) ReadDirectories(ctx context.Context, objects []Listed, take func(*Listed, segment.Directory, error)) {
	const atOnce = 8
	var taking sync.Mutex
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := 0; i < len(objects) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			var directory segment.Directory
			object, err := r.OpenObject(ctx, objects[i].Object)
			if err == nil {
				directory, err = object.Devices()
				object.Close()
			}
			taking.Lock()
			defer taking.Unlock()
			take(&objects[i], directory, err)
			return nil
		})
	}
	_ = group.Wait()
}
