package block_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/fuzzing"
)

const lengthBytes = 4 // before a block's header

// gather encodes all of a block again.
func gather(b *block.Block, effort block.Effort) (encoded []byte, err error) {
	picks := make([]block.Pick, b.Rows())
	for row := range picks {
		picks[row].Row = uint32(row)
	}
	gatherer.Effort = effort
	err = gatherer.Gather([]*block.Block{b, nil}, picks, []int{len(picks)}, func(data []byte) error {
		encoded = bytes.Clone(data)
		return nil
	})
	return encoded, err
}

var gatherer block.Gatherer // shared, since its ZSTD encoder is slow to make

// decode reads a block in every way that queries and seals do.
func decode(b *block.Block) (raw []string, err error) {
	var f block.Frame
	f.Reset(b)
	f.Limit(b.Rows()/2 + 1)
	f.AppendRaw(nil, uint32(b.Rows()/2))
	f.Reset(b)
	f.Select(slices.Compact([]uint32{uint32(b.Rows() / 3), uint32(b.Rows() / 2)}))
	f.AppendRaw(nil, 0)
	f.Place(0)
	f.Reset(b)
	for row := range uint32(b.Rows()) {
		raw = append(raw, string(f.AppendRaw(nil, row)))
		f.AppendFields(nil, row)
		f.Place(row)
	}
	for column := range b.Columns() {
		if role := b.Name(column).Role(); role.IsVector() {
			f.Vector(role)
			continue
		}
		c := f.Column(column)
		for value := range c.PatternOf {
			c.Number(uint32(value))
		}
	}
	f.AppendIdentities(nil, nil)
	f.Part(block.Level).Levels(nil)
	return raw, f.Err()
}

func sampleBlock(t testing.TB, rows int) *block.Block {
	var lines []byte
	for n := range rows {
		lines = fmt.Appendf(lines, `{"ts":%d,"device":"pump-%d","level":"warn","seq":%d,"msg":"took %d.%02d ms, id %032x","up":%d,"k%d":[%d,{"a":null}]}`+"\nline %d\n",
			1_750_000_000+n*n, n/3, n, n*7, n, uint64(n)*0x9e3779b97f4a7c15, n*n, n%3, n%4*1000003, n)
	}
	b, err := block.Parse(new(parse.Parser).Parse(lines, 1, parse.Options{}, time.Unix(1_760_000_000, 0)).Blocks[0].Encoded)
	testkit.Check(t, err)
	return b
}

// FuzzBlock changes a header under a valid checksum. Blocks this small keep nearly all their data there.
func FuzzBlock(f *testing.F) {
	recurring := parseLines(f, new(parse.Parser), recurringLines(rand.New(rand.NewPCG(2, 0)), 40))
	for i, source := range []*block.Block{sampleBlock(f, 12), sampleBlock(f, 12), recurring, recurring} {
		encoded, err := gather(source, block.Effort(i%2))
		testkit.Check(f, err)
		end := lengthBytes + binary.LittleEndian.Uint32(encoded)
		header, err := pack.Unpack(nil, encoded[lengthBytes:end])
		testkit.Check(f, err)
		for mutant := range fuzzing.Mutants(header, 750) {
			f.Add(mutant, encoded[end:])
		}
	}
	f.Fuzz(func(t *testing.T, header, sections []byte) {
		packed := pack.AppendStored(nil, header)
		b, err := block.Parse(slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(packed))), packed, sections))
		if err == nil {
			_, err = decode(b)
		}
		if err == nil {
			_, err = gather(b, block.Quick)
		}
		if err != nil && !errors.Is(err, pack.ErrDamaged) {
			t.Errorf("the failure is not damage: %v", err)
		}
	})
}

func TestALimitedFrameGivesTheSameRows(t *testing.T) {
	encoded, err := gather(sampleBlock(t, 600), block.Compact)
	testkit.Check(t, err)
	b, err := block.Parse(encoded)
	testkit.Check(t, err)
	want, err := decode(b)
	testkit.Check(t, err)
	var f block.Frame
	for row := 0; row < b.Rows(); row += 1 + row/8 {
		f.Reset(b)
		f.Outline(b.Find(block.NameOf(block.Stamp, ".ts"))) // as a filter leaves it
		f.Limit(row + 1)
		if got := f.AppendRaw(nil, uint32(row)); string(got) != want[row] || f.Err() != nil {
			t.Fatalf("row %d is %s, not %s: %v", row, got, want[row], f.Err())
		}
	}
}

func TestASelectionGivesTheSameRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []byte
	for n, boot := 0, 0; n < 1500; n++ {
		if random.IntN(9) == 0 {
			boot = random.IntN(1e6)
		}
		// Runs of values that are predicted from time, some in columns that few rows have.
		at := 1_750_000_000 + n/4*100
		lines = fmt.Appendf(lines, `{"ts":%d,"up":%d,"k%d":"at %d","key":"%s","of":%d,"msg":"kind%c %d"}`+"\n", at, at-boot, n/50%2, at,
			"aB3dE5gH7jK9mN1pQ"+strconv.Itoa(n/3), random.IntN(5)*7919%1000*1e9+n%2, 'a'+random.IntN(1+n/100), random.Uint64()>>random.IntN(64)>>5)
	}
	parsed, err := block.Parse(new(parse.Parser).Parse(lines, 1, parse.Options{}, time.Unix(1_760_000_000, 0)).Blocks[0].Encoded)
	testkit.Check(t, err)
	for _, source := range []*block.Block{parsed, sampleBlock(t, 600)} {
		for _, effort := range []block.Effort{block.Quick, block.Compact} {
			encoded, err := gather(source, effort)
			testkit.Check(t, err)
			b, err := block.Parse(encoded)
			testkit.Check(t, err)
			var whole, f block.Frame
			whole.Reset(b)
			for range 300 {
				var rows []uint32
				step := 1 + random.Uint32N(1<<random.IntN(10))
				for row := random.Uint32N(uint32(b.Rows())) >> random.IntN(12); int(row) < b.Rows() && len(rows) < 40; row += 1 + random.Uint32N(step) {
					rows = append(rows, row)
				}
				if f.Block() != b || random.IntN(2) == 0 { // or else it follows another selection
					f.Reset(b)
				}
				f.Select(rows)
				for i, row := range rows {
					got, want := f.AppendRaw(nil, uint32(i)), whole.AppendRaw(nil, row)
					if !bytes.Equal(got, want) || f.Place(uint32(i)) != whole.Place(row) || f.Err() != nil {
						t.Fatalf("row %d, among %v, is %s, not %s: %v", row, rows, got, want, f.Err())
					}
				}
			}
		}
	}
}

func TestEveryByteIsChecksummed(t *testing.T) {
	encoded, err := gather(sampleBlock(t, 100), block.Compact)
	testkit.Check(t, err)
	for at := range encoded {
		encoded[at] ^= 4
		b, err := block.Parse(encoded)
		if err == nil {
			err = b.Verify()
		}
		encoded[at] ^= 4
		if !errors.Is(err, pack.ErrDamaged) {
			t.Fatalf("a flipped bit at %d gave %v", at, err)
		}
	}
}

func TestExtremeIntegersComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, 999_999_999_999_999_999, -999_999_999_999_999_999, 1 << 56, -1 << 57, 0, -1}
	kinds := []func(row int64) int64{
		func(int64) int64 { return extremes[random.IntN(len(extremes))] },
		func(int64) int64 { return extremes[random.IntN(2)*2] },
		func(int64) int64 { return int64(random.Uint64()) >> random.IntN(64) },
		func(int64) int64 { return random.Int64N(4) << 62 },
		func(row int64) int64 { return math.MaxInt64 - 100 + row }, // which wraps
		func(row int64) int64 { return row*1e15 + random.Int64N(3) },
		func(row int64) int64 { return row * 1e9 },
	}
	for _, rows := range []int64{1, 2, 3, 400} {
		for _, nextTime := range kinds {
			for _, nextValue := range kinds {
				var times, values []int64
				for row := range rows {
					times, values = append(times, nextTime(row)), append(values, nextValue(row))
				}
				roundTrip(t, times, values)
			}
		}
	}
}

func roundTrip(t *testing.T, times, values []int64) {
	var table block.Table
	var want []string
	column := block.NewBuilder(block.NameOf(block.Field, ""))
	for row, value := range values {
		want = append(want, strconv.FormatInt(value, 10))
		table.AddScalar(column, pattern.Number, []byte(want[row]))
		table.EndRow(times[row])
	}
	quick, err := block.Parse(table.Encode(nil, new(block.Encoder), 0))
	testkit.Check(t, err)
	encoded, err := gather(quick, block.Compact)
	testkit.Check(t, err)
	compact, err := block.Parse(encoded)
	testkit.Check(t, err)
	for _, b := range []*block.Block{quick, compact} {
		var f block.Frame
		f.Reset(b)
		if got, err := decode(b); err != nil || !slices.Equal(got, want) || !slices.Equal(f.Vector(block.Time), times) {
			t.Fatalf("%v at %v\ncame back as %v at %v: %v", want, times, got, f.Vector(block.Time), err)
		}
	}
}
