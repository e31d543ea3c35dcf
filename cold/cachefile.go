package cold

import (
	"encoding/binary"
	"os"
	"slices"
	"sort"
	"sync"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// pieceHeaderBytes hold a piece's offset in the object, its length, and the checksum of those two.
const pieceHeaderBytes = 12

// A cacheFile holds pieces of one object in the order they came, so it needs no sparse files.
// It is never synced: readers check what they read, and have it cleared if that is wrong.
type cacheFile struct {
	cache *cache
	path  string

	mu     sync.RWMutex // taken before cache.mu
	file   *os.File     // nil until there is one
	size   int64        // up to the end of the last whole piece
	pieces []piece      // ascending, and none overlaps another
}

type piece struct {
	segment.Extent       // in the object
	at             int64 // in the file
}

// open finds the pieces of an existing file, up to the first torn one, and returns the file's size.
func (f *cacheFile) open() int64 {
	info, err := os.Lstat(f.path)
	if err != nil {
		return 0
	}
	if f.file, err = f.cache.fs.Create(f.path); err != nil {
		if f.file, err = os.Open(f.path); err != nil { // a read-only disk still serves what it has
			return info.Size()
		}
	}
	if now := time.Now(); now.Sub(info.ModTime()).Abs() > touchEvery {
		_ = os.Chtimes(f.path, now, now)
	}
	for header := make([]byte, pieceHeaderBytes); ; {
		if _, err := f.file.ReadAt(header, f.size); err != nil {
			break
		}
		extent := segment.Extent{Offset: int64(binary.LittleEndian.Uint32(header)), Length: int64(binary.LittleEndian.Uint32(header[4:]))}
		if !slices.Equal(header, pieceHeader(extent)) || f.size+pieceHeaderBytes+extent.Length > info.Size() ||
			!slices.Equal(f.appendGaps(nil, extent), []segment.Extent{extent}) {
			break
		}
		f.enter(extent)
	}
	if f.size < info.Size() && f.file.Truncate(f.size) != nil {
		return info.Size()
	}
	return f.size
}

// close takes no lock, as the file has no reader left.
func (f *cacheFile) close() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if f.size == 0 {
		_ = os.Remove(f.path)
	}
}

func pieceHeader(extent segment.Extent) []byte {
	header := binary.LittleEndian.AppendUint32(make([]byte, 0, pieceHeaderBytes), uint32(extent.Offset))
	header = binary.LittleEndian.AppendUint32(header, uint32(extent.Length))
	return binary.LittleEndian.AppendUint32(header, pack.Checksum(header))
}

// search returns the index of the first piece that ends after offset.
func (f *cacheFile) search(offset int64) int {
	return sort.Search(len(f.pieces), func(i int) bool { return end(f.pieces[i].Extent) > offset })
}

// enter notes the piece that follows the last one in the file.
func (f *cacheFile) enter(extent segment.Extent) {
	f.pieces = slices.Insert(f.pieces, f.search(extent.Offset), piece{extent, f.size + pieceHeaderBytes})
	f.size += pieceHeaderBytes + extent.Length
}

// read reports whether it could fill p.
func (f *cacheFile) read(p []byte, offset int64) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for i := f.search(offset); len(p) > 0; i++ {
		if i == len(f.pieces) || f.pieces[i].Offset > offset {
			return false
		}
		piece := f.pieces[i]
		n := min(int64(len(p)), end(piece.Extent)-offset)
		if _, err := f.file.ReadAt(p[:n], piece.at+offset-piece.Offset); err != nil {
			return false
		}
		p, offset = p[n:], offset+n
	}
	return true
}

// missing returns the parts of the extents that no piece holds.
func (f *cacheFile) missing(extents []segment.Extent) (gaps []segment.Extent) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, extent := range extents {
		gaps = f.appendGaps(gaps, extent)
	}
	return gaps
}

func (f *cacheFile) appendGaps(gaps []segment.Extent, extent segment.Extent) []segment.Extent {
	at := extent.Offset
	for _, piece := range f.pieces[f.search(at):] {
		if piece.Offset >= end(extent) {
			break
		}
		if piece.Offset > at {
			gaps = append(gaps, segment.Extent{Offset: at, Length: piece.Offset - at})
		}
		at = end(piece.Extent)
	}
	if at < end(extent) {
		gaps = append(gaps, segment.Extent{Offset: at, Length: end(extent) - at})
	}
	return gaps
}

// write reports whether the file now holds all of data, which lies at offset in the object.
func (f *cacheFile) write(data []byte, offset int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	done, ok := f.cache.reserve(onDisk(int64(len(data))) + pageBytes)
	if !ok {
		return false
	}
	defer done()
	for _, gap := range f.appendGaps(nil, segment.Extent{Offset: offset, Length: int64(len(data))}) {
		if !f.cache.resize(f, f.size+pieceHeaderBytes+gap.Length) {
			return false
		}
		if f.append(gap, data[gap.Offset-offset:][:gap.Length]) != nil {
			f.trim()
			return false
		}
		f.enter(gap)
	}
	return true
}

func (f *cacheFile) append(extent segment.Extent, data []byte) (err error) {
	if f.file == nil {
		if err := f.cache.fs.MakeFolder(f.cache.dir); err != nil {
			return err
		}
		if f.file, err = f.cache.fs.Create(f.path); err != nil {
			return err
		}
	}
	if _, err := f.file.WriteAt(pieceHeader(extent), f.size); err != nil {
		return err
	}
	_, err = f.file.WriteAt(data, f.size+pieceHeaderBytes)
	return err
}

func (f *cacheFile) clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pieces, f.size = nil, 0
	f.trim()
}

// trim gives back the room past the last whole piece.
func (f *cacheFile) trim() {
	if f.file != nil {
		_ = f.file.Truncate(f.size) // if it fails, the next open counts or cuts the rest
	}
	f.cache.resize(f, f.size)
}
