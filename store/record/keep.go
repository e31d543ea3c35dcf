package record

import (
	"strings"
	"unsafe"
)

func (r *Record) texts() [7]*string {
	return [...]*string{&r.Device, &r.Type, &r.Module, &r.Msg, &r.Seq, &r.Fields, &r.Raw}
}

// Size estimates the bytes that a Clone takes.
func (r *Record) Size() int {
	size := int(unsafe.Sizeof(*r))
	for _, text := range r.texts() {
		size += len(*text)
	}
	return size
}

// Clone is for keeping a few of many records: a query's strings share memory with their neighbours'.
func (r *Record) Clone() Record {
	clone := *r
	for _, text := range clone.texts() {
		*text = strings.Clone(*text)
	}
	return clone
}
