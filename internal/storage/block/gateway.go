package block

import (
	"slices"

	"edgelog/internal/storage/pattern"
)

// Gateway names the column that SetOrigin adds. No key has such a path, and users call it "gateway".
const Gateway = Name(rune(Field)) + "@gateway"

// Two gateways may give their records equal places. To tell those apart, the 64 bits of head and
// rank are shared out anew: head, rank, and the number of the object.
const (
	rankBits   = 22
	objectBits = 20
	// MaxObjects is how many objects of several gateways one answer can draw on.
	MaxObjects = 1 << objectBits
)

// SetOrigin makes a block that was just opened one of many gateways', before it is shared. Each row
// gets the gateway's name, and a place that no row of an object with another number has.
func (b *Block) SetOrigin(gateway string, object int) error {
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
	b.columns = slices.Insert(b.columns, b.from(Gateway), named.columns[named.Find(Gateway)])
	b.findRoles()
	b.object = new(int64(object))
	return nil
}

// Gateway is the name that SetOrigin gave the block, if any.
func (f *Frame) Gateway() string {
	if f.block.object != nil {
		if c := f.Column(f.block.Find(Gateway)); f.err == nil {
			return string(c.AppendText(nil, c.Values[0]))
		}
	}
	return ""
}

func (f *Frame) readPlacesInFleet() {
	heads, ranks := f.readVector(Head), f.readVector(Rank)
	for row := range heads {
		order := (heads[row]<<rankBits|ranks[row])<<objectBits | *f.block.object
		heads[row], ranks[row] = int64(uint32(order>>32)), int64(uint32(order))
	}
	f.vectors[Head], f.vectors[Rank] = heads, ranks
}
