package segment

import (
	"cmp"
	"maps"
	"slices"

	"edgelog/internal/storage/pack"
)

// The catalog keeps every segment's Makeup, so it lists only the largest fields and devices.
const maxMakeupFields, maxMakeupDevices = 32, 8

// An Amount is some records, their bytes as stored, and an estimate of their bytes as sent.
type Amount struct{ Records, Bytes, Raw int64 }

// Plus adds two amounts.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.Records + b.Records, a.Bytes + b.Bytes, a.Raw + b.Raw}
}

// Of gives the part of the amount that some of its records take on average.
func (a Amount) Of(records int64) Amount {
	share := float64(records) / float64(max(a.Records, 1))
	return Amount{records, int64(share * float64(a.Bytes)), int64(share * float64(a.Raw))}
}

// A Breakdown says what the blocks of a segment are spent on.
type Breakdown struct {
	Total   Amount
	Days    map[int64]Amount  // by days since 1970
	Fields  map[string]Amount // the largest parts and fields
	Devices map[string]Amount // the largest of those that have blocks of their own
}

// A Makeup is a packed Breakdown.
type Makeup []byte

// Breakdown unpacks the makeup.
func (m Makeup) Breakdown() Breakdown {
	r := pack.NewReader(m)
	amount := func() Amount { return Amount{r.Int(), r.Int(), r.Int()} }
	b := Breakdown{amount(), map[int64]Amount{}, map[string]Amount{}, map[string]Amount{}}
	for range r.Count(r.Len()) {
		day := r.Int()
		b.Days[day] = amount()
	}
	for _, named := range []map[string]Amount{b.Fields, b.Devices} {
		for range r.Count(r.Len()) {
			name := string(r.Bytes())
			named[name] = amount()
		}
	}
	return b
}

// Pack keeps only the largest fields and devices.
func (b Breakdown) Pack() Makeup {
	packed := pack.AppendCount(b.Total.appendTo(nil), len(b.Days))
	for _, day := range slices.Sorted(maps.Keys(b.Days)) {
		packed = b.Days[day].appendTo(pack.AppendInts(packed, day))
	}
	return slices.Clone(appendLargest(appendLargest(packed, b.Fields, maxMakeupFields), b.Devices, maxMakeupDevices))
}

func (a Amount) appendTo(dst []byte) []byte { return pack.AppendInts(dst, a.Records, a.Bytes, a.Raw) }

func appendLargest(dst []byte, named map[string]Amount, most int) []byte {
	names := slices.SortedFunc(maps.Keys(named), func(a, b string) int {
		return cmp.Or(cmp.Compare(named[b].Bytes, named[a].Bytes), cmp.Compare(a, b))
	})
	names = names[:min(len(names), most)]
	dst = pack.AppendCount(dst, len(names))
	for _, name := range names {
		dst = named[name].appendTo(pack.AppendBytes(dst, name))
	}
	return dst
}
