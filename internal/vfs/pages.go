package vfs

import (
	"encoding/binary"
	"io"

	"edgelog/internal/storage/pack"
)

// bbolt trusts its pages: a wrong page number can make it recurse until the process dies, which no
// recover catches. So this file reads the pages by itself, before bbolt does or in place of it.

const (
	pageHeaderBytes, elementBytes, bucketHeaderBytes = 16, 16, 16

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01

	metaFreelistAt = pageHeaderBytes + 32
	longFreelist   = 0xffff // as a count: the first id is the count
	maxTreeDepth   = 64
)

var (
	native     = binary.NativeEndian
	errBadPage = pack.Damaged("a page is not what its parent says")
)

// A page is the header of a bbolt page, and where the page lies.
type page struct {
	file         io.ReaderAt
	id           uint64
	kind, count  int64
	offset, size int64
}

func read(file io.ReaderAt, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := file.ReadAt(data, offset)
	if err == io.EOF {
		return nil, pack.Damaged("the file is cut short")
	}
	return data, AsDamage(err)
}

func readPage(file io.ReaderAt, offset int64) (page, error) {
	header, err := read(file, offset, pageHeaderBytes)
	if err != nil {
		return page{}, err
	}
	return page{file, native.Uint64(header), int64(native.Uint16(header[8:])), int64(native.Uint16(header[10:])),
		offset, (int64(native.Uint32(header[12:])) + 1) * PageSize}, nil
}

// An element is a branch's child, or a leaf's key and value.
type element struct {
	child                      uint64
	isBucket                   bool
	keyAt, keySize, valueBytes int64
}

func (p page) elements(visit func(element) error) error {
	if p.kind != branchPage && p.kind != leafPage || pageHeaderBytes+p.count*elementBytes > p.size {
		return errBadPage
	}
	table, err := read(p.file, p.offset+pageHeaderBytes, p.count*elementBytes)
	for at := p.offset + pageHeaderBytes; err == nil && len(table) > 0; at, table = at+elementBytes, table[elementBytes:] {
		word := func(n int) int64 { return int64(native.Uint32(table[4*n:])) }
		e := element{isBucket: word(0)&bucketElement != 0, keyAt: at + word(1), keySize: word(2), valueBytes: word(3)}
		if p.kind == branchPage {
			e = element{child: native.Uint64(table[8:]), keyAt: at + word(0), keySize: word(1)}
		}
		if e.keySize == 0 || e.keyAt+e.keySize+e.valueBytes > p.offset+p.size {
			return errBadPage
		}
		err = visit(e)
	}
	return err
}

// A pageChecker finds out whether each page of a file has at most one use.
type pageChecker struct {
	file io.ReaderAt
	used []bool
}

// checkPages verifies the tree under root, and the list of free pages that a meta page names.
func checkPages(file io.ReaderAt, size int64, root uint64, metaPage int64) error {
	c := pageChecker{file, make([]bool, size/PageSize)}
	if err := c.tree(root, 0); err != nil {
		return err
	}
	id, err := read(file, metaPage*PageSize+metaFreelistAt, 8)
	if err != nil {
		return err
	}
	return c.freelist(native.Uint64(id))
}

func (c *pageChecker) use(first, count uint64) error {
	if pages := uint64(len(c.used)); first < 2 || first > pages || count > pages-first {
		return errBadPage
	}
	for id := first; id < first+count; id++ {
		if c.used[id] {
			return pack.Damaged("a page has two uses")
		}
		c.used[id] = true
	}
	return nil
}

func (c *pageChecker) open(id uint64) (page, error) {
	if id >= uint64(len(c.used)) {
		return page{}, errBadPage
	}
	p, err := readPage(c.file, int64(id)*PageSize)
	if err != nil {
		return p, err
	}
	if p.id != id {
		return p, errBadPage
	}
	return p, c.use(id, uint64(p.size/PageSize))
}

func (c *pageChecker) tree(id uint64, depth int) error {
	p, err := c.open(id)
	if err != nil {
		return err
	}
	return c.node(p, depth)
}

func (c *pageChecker) node(p page, depth int) error {
	if depth > maxTreeDepth || p.kind == branchPage && p.count == 0 {
		return errBadPage
	}
	return p.elements(func(e element) error {
		switch {
		case p.kind == branchPage:
			return c.tree(e.child, depth+1)
		case e.isBucket:
			return c.bucket(e.keyAt+e.keySize, e.valueBytes, depth+1)
		}
		return nil
	})
}

func (c *pageChecker) bucket(offset, size int64, depth int) error {
	if size < bucketHeaderBytes {
		return errBadPage
	}
	root, err := read(c.file, offset, 8)
	if err != nil {
		return err
	}
	if id := native.Uint64(root); id != 0 {
		return c.tree(id, depth)
	}
	inline, err := readPage(c.file, offset+bucketHeaderBytes)
	if err != nil {
		return err
	}
	inline.size = size - bucketHeaderBytes
	if inline.kind != leafPage {
		return errBadPage
	}
	return c.node(inline, depth)
}

func (c *pageChecker) freelist(id uint64) error {
	p, err := c.open(id)
	if err != nil {
		return err
	}
	ids, err := read(c.file, p.offset+pageHeaderBytes, p.size-pageHeaderBytes)
	if err != nil {
		return err
	}
	count := uint64(p.count)
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if p.kind != freelistPage || count > uint64(len(ids)/8) {
		return errBadPage
	}
	for ; count > 0 && err == nil; count, ids = count-1, ids[8:] {
		err = c.use(native.Uint64(ids), 1)
	}
	return err
}

// Leaves visits the short keys in all that looks like a leaf of a bbolt file, with where their values
// lie. It needs no meta or branch page. Leaves that were replaced count too, so verify each value.
func Leaves(file io.ReaderAt, size int64, visit func(key []byte, offset, length int64)) {
	const maxKeyBytes = 32
	for id := int64(2); id*PageSize < size; id++ {
		p, err := readPage(file, id*PageSize)
		if err != nil || p.id != uint64(id) || p.kind != leafPage {
			continue
		}
		_ = p.elements(func(e element) error { // the rest of a bad leaf is passed over
			if at := e.keyAt + e.keySize; !e.isBucket && e.keySize <= maxKeyBytes && at+e.valueBytes <= size {
				if key, err := read(file, e.keyAt, e.keySize); err == nil {
					visit(key, at, e.valueBytes)
				}
			}
			return nil
		})
	}
}
