package follow

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/storage/pack"
)

const (
	positionPrefix = "file/"
	// minPartialBytes keeps a banner that two files share from passing as proof that one is a copy of the other.
	minPartialBytes = 1 << 10
)

// newName names a position at random, since paths and inodes are reused.
func newName() string { return positionPrefix + rand.Text()[:12] }

// A checkpoint is an offset up to which a file is stored. It is valid only for a file whose bytes up to there have the same hash.
type checkpoint struct {
	offset  int64
	sum     uint64
	context parse.Context
}

// A position is what is stored about a followed file, so that it can be found and resumed after a restart or a rotation.
type position struct {
	checkpoint
	name   string
	owner  string // the source's title
	origin string // the path that matched a glob, from which the device id comes
	path   string // where the file was last seen, with no symbolic links
	inode  uint64 // only a hint: FAT makes them up at each mount
	since  int64  // at offset 0: files changed after this, in Unix nanoseconds, may be copies of it

	earlier []checkpoint // newest last; not stored
}

func (p *position) encode() (data []byte) {
	for _, text := range []string{p.owner, p.origin, p.path, string(p.context)} {
		data = pack.AppendBytes(data, text)
	}
	for _, number := range []uint64{p.inode, uint64(p.offset), p.sum} {
		data = binary.AppendUvarint(data, number)
	}
	if p.offset == 0 {
		data = binary.AppendUvarint(data, uint64(p.since))
	}
	return data
}

func decodePosition(name string, data []byte) (position, error) {
	r := pack.NewReader(data)
	p := position{name: name, owner: string(r.Bytes()), origin: string(r.Bytes()), path: string(r.Bytes())}
	p.context, p.inode, p.offset, p.sum = parse.Context(r.Bytes()), r.Uint(), int64(r.Uint()), r.Uint()
	if p.offset == 0 {
		p.since = int64(r.Uint())
	}
	return p, r.Err()
}

// furthestIn returns the last of the position's checkpoints that is valid for a file, and the hash's state there.
func (p *position) furthestIn(file io.ReaderAt, size int64) (found checkpoint, digest *xxh3.Hasher) {
	hashed, at := xxh3.New(), int64(0)
	for _, each := range append(p.earlier[:len(p.earlier):len(p.earlier)], p.checkpoint) {
		if each.offset > size || each.offset < at {
			break
		}
		if _, err := io.Copy(hashed, io.NewSectionReader(file, at, each.offset-at)); err != nil {
			break
		}
		at = each.offset
		if hashed.Sum64() != each.sum {
			break
		}
		if each.offset == p.offset || each.offset >= minPartialBytes {
			found, digest = each, new(*hashed)
		}
	}
	return found, digest
}

// A fileID tells a file from all others that exist at the time.
type fileID struct{ device, inode uint64 }

func idOf(info os.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino}
}

// isRotationOf reports whether other is a name that rotation gives to path: app.log.1, app.log-20270102,
// app.2027-01-02.log or app.log.old for app.log.
func isRotationOf(path, other string) bool {
	for _, extension := range []string{"", filepath.Ext(path)} {
		added, hasStart := strings.CutPrefix(other, strings.TrimSuffix(path, extension))
		added, hasEnd := strings.CutSuffix(added, extension)
		if hasStart && hasEnd && len(added) > 1 && strings.ContainsRune(".-_", rune(added[0])) &&
			(added[1:] == "old" || added[1:] == "bak" || strings.Trim(added, "0123456789.-_:TZ") == "") {
			return true
		}
	}
	return false
}

// rotationScheme is the same for the names that one scheme of rotation makes.
func rotationScheme(path string) string {
	return strings.Join(strings.FieldsFunc(path, unicode.IsDigit), "0")
}
