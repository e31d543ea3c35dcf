package fleet

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A reply is a run of frames: a tag, a length, and that many bytes. A hub passes over a tag that it does not know.
const (
	noteTag  = 'N' // a pack of a note's JSON
	blockTag = 'B' // a block, of the stream and the origin that a note last gave
)

const (
	maxNoteBytes  = 256 << 10 // packed or not
	maxBlockBytes = 8 << 20
)

// A note is anything in a reply but a block. An empty one shows that the gateway is at work.
type note struct {
	Streams predicate.Names   `json:"streams,omitempty"` // that the gateway has
	Run     string            `json:"run,omitempty"`     // is random, and new at each start; if the request has another, only an ending follows
	Tiers   []manifest.Object `json:"tiers,omitempty"`   // an object of each tier that the request did not mention; nothing else follows
	Blocks  *blockLabel       `json:"blocks,omitempty"`
	Objects []object          `json:"objects,omitempty"`
	Devices []reader.Device   `json:"devices,omitempty"`

	// What comes between BeginPart and EndPart never changes, so the hub may keep it under that key.
	// CachedPart stands for one that it has kept.
	BeginPart  partKey `json:"begin_part,omitempty"`
	EndPart    bool    `json:"end_part,omitempty"`
	CachedPart partKey `json:"cached_part,omitempty"`

	End *ending `json:"end,omitempty"`
}

// A blockLabel says what the blocks that follow it do not say themselves.
type blockLabel struct {
	Stream predicate.String `json:"stream"`
	Origin uint64           `json:"origin,omitempty"`
}

// An object is one that the hub is to read from its bucket.
type object struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Index  int64  `json:"index"`
	Origin uint64 `json:"origin,omitempty"`

	Encrypted bool `json:"encrypted,omitempty"`
}

// An ending closes a reply, or one delivery of a tail.
type ending struct {
	Next     *record.Place `json:"next,omitempty"` // the last of a page that has not reached the end
	Bookmark string        `json:"bookmark,omitempty"`
	Gaps     []scan.Gap    `json:"gaps,omitempty"`
	Error    string        `json:"error,omitempty"`

	UnknownMarks []string `json:"unknown_marks,omitempty"` // of those in the request
}

// A partKey is a hash of all that a part's contents depend on.
type partKey uint64

// partKeys take eight bytes each, as base64, since every request carries them.
type partKeys []partKey

func (k partKeys) MarshalJSON() ([]byte, error) {
	data, _ := binary.Append(nil, binary.LittleEndian, []partKey(k)) // they have a fixed size
	return json.Marshal(data)
}

func (k *partKeys) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	*k = make(partKeys, len(data)/8)
	_, err := binary.Decode(data, binary.LittleEndian, []partKey(*k))
	return err
}

// A frameWriter writes a reply. After a failure it writes nothing more, and keeps the error.
type frameWriter struct {
	to     io.Writer
	packer *pack.Packer
	err    error
}

func (w *frameWriter) frame(tag byte, payload []byte) {
	if w.err == nil {
		_, w.err = w.to.Write(append(binary.AppendUvarint([]byte{tag}, uint64(len(payload))), payload...))
	}
}

func (w *frameWriter) note(n note) {
	const minPackedBytes = 512 // a compressor takes memory, and gains little on less
	text, err := json.Marshal(n)
	switch {
	case err != nil:
		w.err = errors.Join(w.err, err)
	case len(text) < minPackedBytes:
		w.frame(noteTag, pack.AppendStored(nil, text))
	default:
		w.frame(noteTag, w.packer.AppendText(nil, text))
	}
}

// flush sends what has been written so far.
func (w *frameWriter) flush() {
	if flusher, ok := w.to.(http.Flusher); ok && w.err == nil {
		flusher.Flush()
	}
}

// readFrameStart reads a frame's tag and length.
func readFrameStart(r *bufio.Reader) (tag byte, length int64, err error) {
	if tag, err = r.ReadByte(); err != nil {
		return 0, 0, err
	}
	claimed, err := binary.ReadUvarint(r)
	if err == nil && (claimed > maxBlockBytes || tag != blockTag && claimed > maxNoteBytes) {
		err = fmt.Errorf("a frame of %d bytes is too long", claimed)
	}
	return tag, int64(claimed), err
}

func parseNote(packed []byte) (n note, err error) {
	if pack.Size(packed) > maxNoteBytes {
		return n, errors.New("a note is too long")
	}
	text, err := pack.Unpack(nil, packed)
	if err == nil {
		err = json.Unmarshal(text, &n)
	}
	return n, err
}
