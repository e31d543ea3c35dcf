package block

import (
	"slices"

	"edgelog/internal/storage/pattern"
)

// Gateway names the column that SetGateway adds. No key has such a path, and users call it "gateway".
const Gateway = Name(rune(Field)) + "@gateway"

// SetOrigin gives the rows of a block that was just opened their record.Place.Origin, before it is shared.
func (b *Block) SetOrigin(origin uint64) { b.origin = origin }

// Origin is the record.Place.Origin of every row.
func (b *Block) Origin() uint64 { return b.origin }

// SetGateway gives each row of a block that was just opened the name of its gateway, before it is shared.
func (b *Block) SetGateway(gateway string) error {
	var table Table
	column, name := NewBuilder(Gateway), []byte(gateway)
	for range b.rows {
		table.AddScalar(column, pattern.String, name)
		table.EndRow(0)
	}
	named, err := Parse(table.Encode(nil, new(Encoder), 0))
	if err != nil {
		return err
	}
	b.columns = slices.DeleteFunc(b.columns, func(c directoryEntry) bool { return c.name == Gateway }) // which only a forger writes
	b.columns = slices.Insert(b.columns, b.from(Gateway), named.columns[named.Find(Gateway)])
	b.findRoles()
	b.hasGateway = true
	return nil
}

// Gateway is the name that SetGateway gave the block, if any.
func (f *Frame) Gateway() string {
	if f.block.hasGateway {
		if c := f.Column(f.block.Find(Gateway)); f.err == nil {
			return string(c.AppendText(nil, c.Values[0]))
		}
	}
	return ""
}
