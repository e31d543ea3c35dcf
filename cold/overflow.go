package cold

import (
	"slices"
	"sync"

	"edgelog/internal/storage/segment"
)

// maxOverflowBytes holds one round of downloads.
const maxOverflowBytes = maxDownloads * maxRequestBytes

// The overflow keeps in memory the latest downloads that the disk cache could not take, until
// their readers close.
type overflow struct {
	mu     sync.Mutex
	ranges []heldRange // oldest first
}

type heldRange struct {
	segment.Extent
	reader *remote
	data   []byte
}

func (o *overflow) add(reader *remote, data []byte, offset int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ranges = append(o.ranges, heldRange{segment.Extent{Offset: offset, Length: int64(len(data))}, reader, data})
	var bytes int64
	for i, held := range slices.Backward(o.ranges) {
		if bytes += held.Length; bytes > maxOverflowBytes {
			o.ranges = slices.Delete(o.ranges, 0, i+1)
			return
		}
	}
}

// find returns the extent's bytes, which must not be changed, or nil.
func (o *overflow) find(reader *remote, extent segment.Extent) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, held := range slices.Backward(o.ranges) {
		if held.reader == reader && contains(held.Extent, extent) {
			return held.data[extent.Offset-held.Offset:][:extent.Length]
		}
	}
	return nil
}

func (o *overflow) read(reader *remote, p []byte, offset int64) bool {
	return copy(p, o.find(reader, segment.Extent{Offset: offset, Length: int64(len(p))})) == len(p)
}

func (o *overflow) drop(reader *remote) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ranges = slices.DeleteFunc(o.ranges, func(held heldRange) bool { return held.reader == reader })
}
