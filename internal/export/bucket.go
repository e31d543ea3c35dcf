package export

import (
	"maps"
	"path"
	"slices"
	"strings"

	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// Objects are not uploaded in the order of their heads, so an export that reads a bucket directly keeps a
// list of the objects that are done. Each is a batch, and its files are named after its segment.

// An object is one that is not exported yet.
type object struct {
	reader.Listed
	id        string   // of its segment
	formerIDs []string // that the segment had before deletes replaced it
}

// An interrupted batch waits for its object, which is missing for a while if a delete is replacing it.
type interrupted struct {
	Token string `json:"token"`
	batch
}

// keyOf is the random end of an object's name.
func keyOf(o reader.Listed) string {
	name := path.Base(o.Name)
	return name[strings.LastIndexByte(name, '-')+1:]
}

// holds reports whether the object's records are those of a segment, or what a delete has left of them.
func (o *object) holds(id string) bool {
	return o.id == id || slices.Contains(o.formerIDs, id)
}

// exportGateways goes through objects that are in order of gateway.
func (r *run) exportGateways(objects []reader.Listed) error {
	for len(objects) > 0 {
		r.gateway = objects[0].Gateway
		end := slices.IndexFunc(objects, func(o reader.Listed) bool { return o.Gateway != r.gateway })
		if end < 0 {
			end = len(objects)
		}
		if err := r.open(); err != nil {
			return err
		}
		if err := r.exportGateway(objects[:end]); err != nil {
			return err
		}
		objects = objects[end:]
	}
	return nil
}

func (r *run) exportGateway(objects []reader.Listed) error {
	p := &r.progress
	fresh, err := r.describeFresh(objects)
	if err != nil {
		return err
	}
	if p.Batch != nil {
		p.Interrupted = append(p.Interrupted, interrupted{p.Token, *p.Batch})
	}
	r.forgetGone(objects)
	for _, o := range fresh {
		if !slices.ContainsFunc(slices.Collect(maps.Values(p.Objects)), o.holds) {
			if err := r.exportObject(o); err != nil {
				return err
			}
		}
		p.Objects[keyOf(o.Listed)], p.Batch = o.id, nil
		if err := r.saveProgress(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) exportObject(o object) error {
	p := &r.progress
	r.filter.Object, p.Token, p.Batch = o.Name, o.id, new(batch)
	if at := slices.IndexFunc(p.Interrupted, func(i interrupted) bool { return o.holds(i.Token) }); at >= 0 {
		p.Token, *p.Batch = p.Interrupted[at].Token, p.Interrupted[at].batch
		p.Interrupted = slices.Delete(p.Interrupted, at, at+1)
	}
	// Save the token first. If a deletion replaces the object after its first file, the next run still knows that file.
	if err := r.saveProgress(); err != nil {
		return err
	}
	return r.writeBatch()
}

// describeFresh reads the index of each object that is not exported, unless its name rules it out.
func (r *run) describeFresh(objects []reader.Listed) (fresh []object, err error) {
	for _, o := range objects {
		q := &r.filter
		if r.progress.Objects[keyOf(o)] != "" || !record.IsAskedFor(o.Stream, q.Stream) ||
			!q.Since.IsZero() && o.Newest < q.Since.UnixNano() || !q.Until.IsZero() && o.Oldest >= q.Until.UnixNano() {
			continue
		}
		info, err := r.reader.Describe(r.ctx, o.Object)
		if err == nil {
			described := object{Listed: o, id: info.ID.String()}
			for _, id := range info.Formerly {
				described.formerIDs = append(described.formerIDs, id.String())
			}
			fresh = append(fresh, described)
		} else if err := r.addGaps(scan.Result{Incomplete: []scan.Gap{unreadObject(o, err)}}, r.ctx.Err()); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

// maxObjects is where progress, which is rewritten after each file, nears a megabyte.
const maxObjects = 20_000

// forgetGone makes room by forgetting the objects that have expired. Until room is short they are
// kept, since one that is gone may yet come back under another name.
func (r *run) forgetGone(objects []reader.Listed) {
	if len(r.progress.Objects) < maxObjects {
		return
	}
	listed := map[string]bool{}
	for _, o := range objects {
		listed[keyOf(o)] = true
	}
	maps.DeleteFunc(r.progress.Objects, func(key, _ string) bool { return !listed[key] })
}

func unreadObject(o reader.Listed, err error) scan.Gap {
	gap := scan.Gapf(scan.CauseOf(err), "%s was not read: %v", o.Name, err)
	gap.Gateway, gap.Stream = o.Gateway, o.Stream
	return gap
}
