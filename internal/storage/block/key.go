package block

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pattern"
)

// A Key picks the values that, with the device, tell one record from another. Each member picks
// the columns of one value.
type Key []func(Name) bool

// AppendKeys appends a hash of each row's device and key. It is zero for a row that lacks some of
// the key, or has it empty or null.
func (f *Frame) AppendKeys(hashes []xxh3.Uint128, key Key) []xxh3.Uint128 {
	start, devices := len(hashes), f.Part(Device)
	for row := range f.rows.count {
		hashes = append(hashes, xxh3.Hash128(devices.Text(uint32(row))))
	}
	own, members := hashes[start:], f.numbers.Take(f.rows.count) // how many of them each row has so far
	clear(members)
	for member, picks := range key {
		for column := range f.block.Columns() {
			if name := f.block.Name(column); !name.Role().IsVector() && picks(name) {
				f.hashColumn(f.Column(column), uint32(member), own, members)
			}
		}
	}
	for row, count := range members {
		if int(count) < len(key) {
			own[row] = xxh3.Uint128{}
		}
	}
	return hashes
}

func (f *Frame) hashColumn(c *Column, member uint32, hashes []xxh3.Uint128, members []uint32) {
	const prefixBytes = 8 + 8 + 4
	for cell, row := range c.Rows {
		value := c.Values[cell]
		kind := c.Patterns[c.PatternOf[value]].Text.Kind()
		if !kind.Scalar() || members[row] < member {
			continue
		}
		f.text = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(f.text[:0], hashes[row].Hi), hashes[row].Lo)
		f.text = c.AppendText(binary.LittleEndian.AppendUint32(f.text, member), value)
		if text := f.text[prefixBytes:]; len(text) > 0 && (kind != pattern.Keyword || string(text) != "null") {
			hashes[row], members[row] = xxh3.Hash128(f.text), member+1
		}
	}
}
