package reliability

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
)

const sectorBytes = 512

// A card is a strict model of the file system under a folder. It promises no more than POSIX does:
// a file's bytes are safe once the file is synced, and a name once its folder is. After a power cut,
// each unsynced sector is there, torn or absent, and each unsynced change of names is there or not, whatever
// became of the others.
//
// The store works on real files, and the card compares those with what was synced. So it also sees
// what bbolt writes. It does not see bbolt's syncs, and takes a commit to be what bbolt documents:
// data pages, a sync, a meta page, a sync.
type card struct {
	t    testing.TB
	slot *slot
	root string

	mutex   sync.Mutex
	nodes   map[uint64]*node // by inode
	seen    map[string]*node // by path, after the latest step
	durable map[string]*node
	pending []renaming
	steps   int
	idle    bool // no more cuts will come, so it only spares the real syncs

	// These are called under the lock, before each step.
	onStep func(vfs.Step)
	fault  func(vfs.Step) error
}

// A node is a file or a folder. It stays open, so that it can be read after it has lost its name.
type node struct {
	file     *os.File
	isFolder bool
	durable  []byte
	dropped  []byte // the contents at a failed sync, which the system may then take for written
	shown    []byte // in place of the contents, halfway through a commit
}

// A renaming is an atomic change of names. A nil node removes one.
type renaming map[string]*node

// A slot holds the card, if any, that models a gateway's file system.
type slot struct{ card atomic.Pointer[card] }

// fs takes each step under the card's root to the card.
func (s *slot) fs() vfs.FS {
	return vfs.FS{Intercept: func(step vfs.Step, do func() error) error {
		if c := s.card.Load(); c != nil && strings.HasPrefix(step.Path+"/", c.root+"/") {
			return c.take(step, do)
		}
		return do()
	}}
}

// insert starts a model of root, in which all that is there is durable.
func (s *slot) insert(t testing.TB, root string) *card {
	c := &card{t: t, slot: s, root: root, nodes: map[uint64]*node{}}
	c.observe()
	c.durable, c.pending = maps.Clone(c.seen), nil
	for _, n := range c.seen {
		n.durable = n.contents()
	}
	s.card.Store(c)
	return c
}

// skipSyncs speeds up work under root that no power cut will follow.
func (s *slot) skipSyncs(root string) (stop func()) {
	c := &card{slot: s, root: root, idle: true}
	s.card.Store(c)
	return c.eject
}

func (c *card) eject() {
	c.slot.card.CompareAndSwap(c, nil)
	for _, n := range c.nodes {
		_ = n.file.Close()
	}
}

func (c *card) locked(do func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	do()
}

func (c *card) take(step vfs.Step, do func() error) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.idle && (step.Op == vfs.OpSync || step.Op == vfs.OpSyncFolder) {
		return nil
	} else if c.idle || step.Op == vfs.OpRead || step.Op == vfs.OpMap {
		return do()
	}
	c.observe()
	c.steps++
	if c.onStep != nil {
		c.onStep(step)
	}
	n := c.seen[step.Path]
	if c.fault != nil {
		if err := c.fault(step); errors.Is(err, errSkipStep) {
			return nil
		} else if err != nil {
			if step.Op == vfs.OpSync && n != nil {
				n.dropped = n.contents()
			} else if step.Op == vfs.OpWrite && n != nil {
				c.writeHalf(step.Path, n, do)
			}
			return &os.PathError{Op: string(step.Op), Path: step.Path, Err: err}
		}
	}
	switch step.Op {
	case vfs.OpSync:
		n.sync()
	case vfs.OpSyncFolder:
		c.syncFolder(step.Path)
	case vfs.OpCommit:
		err = do()
		c.commit(step, n)
	default:
		for at := step.From; n != nil && at < min(step.To, int64(len(n.dropped))); at++ {
			n.dropped[at]++ // written again, it no longer passes for what was dropped
		}
		err = do()
		c.observe()
	}
	return err
}

// writeHalf is a write that runs out of room.
func (c *card) writeHalf(path string, n *node, do func() error) {
	before := len(n.contents())
	if do() == nil && filepath.Ext(path) == ".log" { // bbolt has its files mapped
		_ = os.Truncate(path, int64(before+len(n.contents()))/2)
	}
}

// commit passes through the two states of a bbolt transaction in which the power can fail.
func (c *card) commit(step vfs.Step, n *node) {
	const metaBytes = 2 * vfs.PageSize
	if n == nil {
		return
	}
	after := n.contents()
	if len(n.durable) >= metaBytes && c.onStep != nil {
		n.shown = slices.Concat(n.durable[:metaBytes], after[metaBytes:])
		c.onStep(step)
		n.durable, n.shown = n.shown, nil
		c.onStep(step)
	}
	n.durable = after
}

// observe finds the names that have changed.
func (c *card) observe() {
	now, change := map[string]*node{}, renaming{}
	_ = filepath.Walk(c.root, func(path string, info os.FileInfo, err error) error {
		if err != nil || path == c.root {
			return nil
		}
		inode := info.Sys().(*syscall.Stat_t).Ino
		if c.nodes[inode] == nil {
			file, err := os.Open(path)
			if err != nil {
				return nil
			}
			c.nodes[inode] = &node{file: file, isFolder: info.IsDir()}
		}
		now[path] = c.nodes[inode]
		if c.seen[path] != now[path] {
			change[path] = now[path]
		}
		return nil
	})
	for path := range c.seen {
		if now[path] == nil {
			change[path] = nil
		}
	}
	c.seen = now
	if len(change) > 0 {
		c.pending = append(c.pending, change)
	}
}

func (c *card) syncFolder(folder string) {
	for _, change := range c.pending {
		for path, n := range change {
			if filepath.Dir(path) == folder {
				c.durable[path] = n
				delete(change, path)
			}
		}
	}
	c.pending = slices.DeleteFunc(c.pending, func(change renaming) bool { return len(change) == 0 })
}

// makeDurable is for a folder that another machine has written and synced, with steps that the card did not see.
func (c *card) makeDurable(folder string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.observe()
	for path, n := range c.seen {
		if strings.HasPrefix(path+"/", folder+"/") {
			n.sync()
			c.syncFolder(path)
		}
	}
}

func (n *node) contents() []byte {
	if n.isFolder || n.shown != nil {
		return n.shown
	}
	info, err := n.file.Stat()
	if err != nil {
		panic(err)
	}
	data := make([]byte, info.Size())
	read, _ := io.ReadFull(io.NewSectionReader(n.file, 0, info.Size()), data)
	return data[:read]
}

func sector(data []byte, at int) []byte {
	return data[min(at, len(data)):min(at+sectorBytes, len(data))]
}

// blend takes from the file's contents as many bytes at the start of each sector as written says, and the rest from what is durable.
func (n *node) blend(current []byte, size int, written func() int) []byte {
	data := make([]byte, size)
	for at := 0; at < size; at += sectorBytes {
		latest := sector(current, at)
		copy(data[at:], sector(n.durable, at))
		if n.dropped == nil || !bytes.Equal(latest, sector(n.dropped, at)) {
			copy(data[at:], latest[:min(written(), len(latest))])
		}
	}
	return data
}

func (n *node) sync() {
	current := n.contents()
	n.durable = n.blend(current, len(current), func() int { return sectorBytes })
}

// An image is the files under a root. A folder's path ends in a slash.
type image map[string][]byte

// cut gives what a power cut might leave now. Each unsynced change is there with the given chance.
// It needs the lock.
func (c *card) cut(random *rand.Rand, survivalChance float64) image {
	lucky := func() bool { return random.Float64() < survivalChance }
	written := func() int {
		if lucky() {
			return sectorBytes
		} else if lucky() { // torn
			return random.IntN(sectorBytes)
		}
		return 0
	}
	names := maps.Clone(c.durable)
	for _, change := range c.pending {
		if lucky() {
			maps.Copy(names, change)
		}
	}
	left := image{c.root + "/": nil}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		n := names[path]
		if _, hasFolder := left[filepath.Dir(path)+"/"]; n == nil || !hasFolder {
			continue
		}
		if n.isFolder {
			left[path+"/"] = nil
		} else if current := n.contents(); bytes.Equal(current, n.durable) {
			left[path] = n.durable
		} else {
			size := len(n.durable)
			if lucky() {
				size = len(current)
			} else if lucky() && len(current) > size {
				size += random.IntN(len(current) - size)
			}
			left[path] = n.blend(current, size, written)
		}
	}
	return left
}

// restore makes root hold just the image.
func (i image) restore(t testing.TB, root string) {
	testkit.Check(t, os.RemoveAll(root))
	for _, path := range slices.Sorted(maps.Keys(i)) {
		if strings.HasSuffix(path, "/") {
			testkit.Check(t, os.Mkdir(path, 0o700))
		} else {
			testkit.Check(t, os.WriteFile(path, i[path], 0o600))
		}
	}
}

func imageOf(t testing.TB, root string) image {
	c := new(slot).insert(t, root)
	defer c.eject()
	return c.cut(rand.New(rand.NewPCG(0, 0)), 1)
}
