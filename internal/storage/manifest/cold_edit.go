package manifest

import (
	"cmp"
	"maps"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A coldEdit makes one coldList from another. It rewrites only the chunks that it changes.
type coldEdit struct {
	coldList
	entries map[segment.ID]*Segment // nil, or local, for one that leaves
	packer  pack.Packer
	failure error // what could not be read or written; the list is sound without it
}

// with returns the list after an edit. Even if it fails the result is usable, and lacks only some
// directory or makeup: a segment that is discarded must leave whatever the state of the disk.
func (l *coldList) with(entries map[segment.ID]*Segment, added directories) (*coldList, error) {
	if len(entries) == 0 {
		return l, nil
	}
	e := coldEdit{coldList: coldList{catalog: l.catalog, directories: map[string][]run{}}, entries: entries}
	edited, entering, outdated := e.findAffected(l.chunks)
	if len(edited)+len(entering) == 0 {
		return l, nil
	}

	maps.Copy(e.directories, l.directories)
	for key, directory := range added {
		runs, err := e.catalog.addRun(&e.packer, e.directories[key], directory)
		e.directories[key], outdated[key], e.failure = runs, outdated[key] || err != nil, cmp.Or(e.failure, err)
	}
	maps.DeleteFunc(e.directories, func(key string, _ []run) bool { return outdated[key] })

	slices.SortFunc(entering, compareSegments)
	byStream := map[string][]*Segment{}
	for _, seg := range entering {
		byStream[seg.Stream] = append(byStream[seg.Stream], seg)
	}
	for i, chunk := range l.chunks {
		var joining []*Segment
		if isLast := i == len(l.chunks)-1 || l.chunks[i+1].Stream != chunk.Stream; isLast {
			joining = e.storeFilters(byStream[chunk.Stream], chunk.filters)
			delete(byStream, chunk.Stream)
		}
		isChanged := edited[chunk] || slices.ContainsFunc(chunk.directoryKeys, func(key string) bool { return outdated[key] })
		if isChanged || len(joining) > 0 && chunk.Len() < chunkEntries {
			e.addChunks(append(e.remainderOf(chunk), joining...))
		} else {
			e.chunks = append(e.chunks, chunk)
			e.addChunks(joining)
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(byStream)) {
		e.addChunks(e.storeFilters(byStream[stream], nil))
	}
	return new(e.coldList), e.failure
}

func isColdOnly(seg *Segment) bool { return seg != nil && !seg.IsLocal() }

// findAffected finds the chunks that have an edited entry, the entries that none has, and the directories
// that count a segment which leaves. Nothing can be taken out of a directory, so those must go.
func (e *coldEdit) findAffected(chunks []*Chunk) (edited map[*Chunk]bool, entering []*Segment, outdated map[string]bool) {
	edited, outdated = map[*Chunk]bool{}, map[string]bool{}
	isListed := map[segment.ID]bool{}
	for _, chunk := range chunks {
		if !slices.ContainsFunc(chunk.ids, e.has) {
			continue
		}
		edited[chunk] = true
		for _, seg := range chunk.Segments() {
			if entry, isEdited := e.entries[seg.ID]; isEdited {
				isListed[seg.ID] = true
				outdated[seg.DirectoryKey] = outdated[seg.DirectoryKey] || !isColdOnly(entry) || entry.DirectoryKey != seg.DirectoryKey
			}
		}
	}
	for id, seg := range e.entries {
		if isColdOnly(seg) && !isListed[id] {
			entering = append(entering, seg)
		}
	}
	return edited, entering, outdated
}

func (e *coldEdit) has(id segment.ID) bool {
	_, isEdited := e.entries[id]
	return isEdited
}

// remainderOf gives a chunk's entries as the edit leaves them.
func (e *coldEdit) remainderOf(chunk *Chunk) (remainder []*Segment) {
	segments, err := e.catalog.withMakeups(chunk)
	e.failure = cmp.Or(e.failure, err)
	for _, seg := range segments {
		if entry := e.entries[seg.ID]; isColdOnly(entry) {
			changed := *entry
			changed.Makeup, changed.filter = seg.Makeup, seg.filter // a segment's records never change
			remainder = append(remainder, &changed)
		} else if !e.has(seg.ID) {
			remainder = append(remainder, seg)
		}
	}
	return remainder
}

// addChunks takes entries that nobody else has, since it may change them.
func (e *coldEdit) addChunks(segments []*Segment) {
	for _, seg := range segments {
		if e.directories[seg.DirectoryKey] == nil {
			seg.DirectoryKey = ""
		}
	}
	for some := range slices.Chunk(segments, chunkEntries) {
		e.chunks = append(e.chunks, e.catalog.putChunk(&e.packer, some))
	}
}

// storeFilters returns copies of new entries that refer to stored filters. They may share the recent ones.
func (e *coldEdit) storeFilters(segments []*Segment, recent []valueID) (entries []*Segment) {
	recent = slices.Clone(recent)
	for _, seg := range segments {
		entry := *seg
		entry.filter = e.catalog.putFilter(seg.NewFilter, recent)
		entries, recent = append(entries, &entry), moveToEnd(recent[max(0, len(recent)-recentFilters):], entry.filter)
	}
	return entries
}
