package store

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
	"edgelog/internal/storage/pile"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Listed is an object, with what its name and its bucket say of it.
type Listed struct {
	Object
	Gateway, Stream string
	Oldest, Newest  int64 // no record of it is outside these
	Uploaded        time.Time
}

// maxMounted bounds the objects that one answer can draw on, whose names are all held in memory.
const maxMounted = 1 << 20

// Mount makes an empty store answer from the objects of any number of gateways, in place of records
// of its own. It reads nothing until a query needs it, and remembers nothing. Call it before any other method.
func (s *Store) Mount(objects []Listed) error {
	if len(objects) > maxMounted {
		return fmt.Errorf("%w: one answer can draw on %d objects, and these gateways have %d: name fewer", ErrInvalid, maxMounted, len(objects))
	}
	s.mounted = append([]Listed{}, objects...)
	slices.SortStableFunc(s.mounted, func(a, b Listed) int { return cmp.Compare(a.Gateway, b.Gateway) })
	return nil
}

// Mounted returns what Mount was given, by gateway, or nil for a store of its own records.
func (s *Store) Mounted() []Listed { return s.mounted }

func (s *Store) mountedSources(session *coldSession, only string) (sources []scan.Source) {
	for number := range s.mounted {
		if object := &s.mounted[number]; only == "" || only == object.Name {
			sources = append(sources, scan.Source{Stream: object.Stream, Gateway: object.Gateway, Oldest: object.Oldest, Newest: object.Newest,
				Opener: mountedOpener{object, number, session}})
		}
	}
	return sources
}

type mountedOpener struct {
	*Listed
	number  int
	session *coldSession
}

func (o mountedOpener) Open(ctx context.Context) (scan.Blocks, error) {
	reader, err := o.session.open(ctx, o.Object)
	return mountedReader{reader, o}, err
}

type mountedReader struct {
	*coldReader
	from mountedOpener
}

func (r mountedReader) Block(number int) (*block.Block, error) {
	b, err := r.coldReader.Block(number)
	if err != nil {
		return nil, err
	}
	b.SetOrigin(uint64(r.from.number))
	return b, b.SetGateway(r.from.Gateway)
}

// mountedDevices is Devices for a mounted store: each gateway's in turn.
func (s *Store) mountedDevices(ctx context.Context, stream string, emit func(Device) error) (incomplete []Gap, err error) {
	objects := slices.DeleteFunc(slices.Clone(s.mounted), func(o Listed) bool { return stream != "" && o.Stream != stream })
	piles, unread := map[string]*pile.Pile{}, 0
	var cause error
	s.readDirectories(ctx, objects, func(object *Listed, directory segment.Directory, err error) {
		own := cmp.Or(piles[object.Gateway], new(pile.Pile))
		if piles[object.Gateway] = own; err == nil {
			err = own.Add(directory)
			own.Trim() // there may be hundreds
		}
		if err != nil {
			unread, cause = unread+1, cmp.Or(cause, err)
		}
	})
	if unread > 0 {
		incomplete = []Gap{scan.Gapf(scan.CauseOf(cause), "the devices of %d of the objects were not read: %v", unread, cause)}
	}
	for _, gateway := range slices.Sorted(maps.Keys(piles)) {
		err := piles[gateway].Each(func(d *segment.Device) error { return emit(newDevice(gateway, d)) })
		if err != nil {
			return nil, err
		}
	}
	return incomplete, context.Cause(ctx)
}

// readDirectories reads several at once, since each takes two round trips, and passes on one at a time.
func (s *Store) readDirectories(ctx context.Context, objects []Listed, take func(*Listed, segment.Directory, error)) {
	const atOnce = 8
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := 0; i < len(objects) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			var directory segment.Directory
			reader, err := s.openObject(ctx, objects[i].Object)
			if err == nil {
				directory, err = reader.Devices()
				reader.Close()
			}
			mutex.Lock()
			defer mutex.Unlock()
			take(&objects[i], directory, err)
			return nil
		})
	}
	_ = group.Wait()
}
