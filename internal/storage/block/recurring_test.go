package block_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/testkit"
)

// valueMakers each give the JSON of the n'th value of a kind. Between them they call for every way to store a column.
var valueMakers = []func(n uint64) string{
	func(n uint64) string { return fmt.Sprintf(`"%016x%016x"`, scramble(n), scramble(n+1)) },
	func(n uint64) string { return fmt.Sprintf(`"%016x"`, scramble(n)) },
	func(n uint64) string { return fmt.Sprint(scramble(n) >> 30) },
	func(n uint64) string { return fmt.Sprintf(`"token aB3dE5gH7jK%dx9mN1pQ of %d"`, n%10, n) },
	func(n uint64) string {
		return []string{`null`, fmt.Sprintf(`"v%d.%d.%d"`, n%3, n%7, n), fmt.Sprintf(`"%x"`, scramble(n)), `"idle"`}[n%4]
	},
	func(n uint64) string {
		return `"` + base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64([]byte{1}, scramble(n))[:1+n%9]) + `"`
	},
	func(n uint64) string { return fmt.Sprintf("%.10f", 48+math.Sin(float64(n)/300)) },
	func(n uint64) string { return fmt.Sprint(float64(600+n%300) / 1023 * 15) },
	func(n uint64) string { return fmt.Sprint(float64(n)/8 - 20) },
	func(n uint64) string { return pythonFloat(float64(n)/4 - 20) },
	func(n uint64) string {
		return []string{"7", "7.0", "-0.5", "0.25", "900719925474099.1", "1e3", "null", "-0", "0.125", "0.001"}[n%10]
	},
	func(n uint64) string { return fmt.Sprint(n + n/40*scramble(n/40)%1000) },
	func(n uint64) string {
		return `"` + base64.RawURLEncoding.EncodeToString(fmt.Appendf(binary.BigEndian.AppendUint64(nil, scramble(n)), "%x", scramble(n+1))) + `"`
	},
	func(n uint64) string {
		return "[" + strings.Join(slices.Repeat([]string{fmt.Sprintf(`{"id":"%032x"}`, scramble(n))}, int(n%3)), ",") + "]"
	},
}

// pythonFloat keeps a point in whole numbers.
func pythonFloat(f float64) string {
	if f == math.Trunc(f) {
		return fmt.Sprintf("%.1f", f)
	}
	return fmt.Sprint(f)
}

func scramble(n uint64) uint64 { return (n*0x9e3779b97f4a7c15 ^ n>>3) * 0xbf58476d1ce4e5b9 }

// recurringLines makes objects whose values are drawn from sets of all sizes, or follow one another.
func recurringLines(random *rand.Rand, count int) (lines []string) {
	type field struct {
		distinct, repeats, step, n uint64
		isRare                     bool
	}
	fields := make([]field, 2*len(valueMakers))
	for i := range fields {
		fields[i] = field{distinct: 1 << random.IntN(12), repeats: 1 + random.Uint64N(3)/2*5, step: random.Uint64N(3), isRare: random.IntN(5) == 0}
	}
	isShuffled, isJournal := random.IntN(2) == 0, random.IntN(2) == 0
	for row := range count {
		members := []string{fmt.Sprintf(`"ts":%d`, 1_750_000_000+row)}
		if isJournal {
			message := []string{"plain %d", "<warn> [modem0] lost %d,", `level=info msg=\"a, b\" n=%d`, `{\"a\":%d,\"k1\":[1]}`}[random.IntN(4)]
			members = append(members, `"SYSLOG_IDENTIFIER":"x"`, `"MESSAGE":"`+fmt.Sprintf(message, row)+`"`)
		}
		for i := range fields {
			f := &fields[i]
			switch {
			case random.Uint64N(f.repeats) > 0:
			case f.step == 0:
				f.n = random.Uint64N(f.distinct)
			default:
				f.n = (f.n + 1 + random.Uint64N(f.step)) % f.distinct
			}
			if !f.isRare || random.IntN(3) == 0 {
				members = append(members, fmt.Sprintf(`"k%d":%s`, i, valueMakers[i%len(valueMakers)](f.n)))
			}
		}
		if random.IntN(50) == 0 {
			members = append(members, members[len(members)-1])
		}
		if isShuffled {
			random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		}
		lines = append(lines, "{"+strings.Join(members, ",")+"}")
	}
	return lines
}

func parseLines(t testing.TB, p *parse.Parser, lines []string) *block.Block {
	parsed := p.Parse([]byte(strings.Join(lines, "\n")), 1, parse.Options{}, time.Unix(1_760_000_000, 0))
	b, err := block.Parse(parsed.Blocks[0].Encoded)
	testkit.Check(t, err)
	return b
}

// checkRows reads all of a block, and then a few of its rows alone.
func checkRows(t *testing.T, random *rand.Rand, b *block.Block, want []string) {
	t.Helper()
	var f block.Frame
	for _, share := range []int{1, 2, 40} {
		rows := []uint32{}
		for row := range uint32(len(want)) {
			if random.IntN(share) == 0 || int(row) == len(want)/2 {
				rows = append(rows, row)
			}
		}
		f.Reset(b)
		f.Select(rows)
		for i, row := range rows {
			if got := f.AppendRaw(nil, uint32(i)); string(got) != want[row] || f.Err() != nil {
				t.Fatalf("row %d is\n%s, not\n%s: %v", row, got, want[row], f.Err())
			}
		}
	}
}

func TestRecurringValuesComeBack(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines := recurringLines(random, 900)
		var p parse.Parser
		var sources []*block.Block
		var picks []block.Pick
		var picked []string
		for own := range slices.Chunk(lines, 1+random.IntN(400)) {
			sources = append(sources, parseLines(t, &p, own))
			checkRows(t, random, sources[len(sources)-1], own)
			for row, line := range own {
				if seed%3 == 0 || random.IntN(3) > 0 {
					picks, picked = append(picks, block.Pick{Block: uint32(len(sources) - 1), Row: uint32(row)}), append(picked, line)
				}
			}
		}
		if seed%2 == 0 {
			random.Shuffle(len(picks), func(i, j int) { picks[i], picks[j], picked[i], picked[j] = picks[j], picks[i], picked[j], picked[i] })
		}
		for _, gatherer.Effort = range []block.Effort{block.Quick, block.Compact} {
			rest := picked
			testkit.Check(t, gatherer.Gather(sources, picks, []int{len(picks) / 4, len(picks)}, func(encoded []byte) error {
				b, err := block.Parse(bytes.Clone(encoded))
				testkit.Check(t, err)
				checkRows(t, random, b, rest[:b.Rows()])
				rest = rest[b.Rows():]
				return nil
			}))
		}
	}
}

func TestValuesThatRecurAreStoredOnceInTheLog(t *testing.T) {
	var lines []string
	for n := range uint64(400) {
		lines = append(lines, `{"id":`+valueMakers[0](scramble(n)%20)+`}`)
	}
	if length := parseLines(t, new(parse.Parser), lines).Length(); length > 3*400 {
		t.Errorf("400 of 20 ids take %d bytes", length)
	}
}

func TestShuffledLinesShareATemplate(t *testing.T) {
	random, members := rand.New(rand.NewPCG(1, 0)), []string{`"MESSAGE":"<warn> [modem0] lost"`, `"SYSLOG_IDENTIFIER":"x"`}
	for key := range 20 {
		members = append(members, fmt.Sprintf(`"k%d":"v"`, key))
	}
	var lines []string
	for range 500 {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		lines = append(lines, "{"+strings.Join(members, ",")+"}")
	}
	f := frameOf(t, lines)
	if templates := len(f.Outline(f.Block().Templates()).Patterns); templates > 20 {
		t.Errorf("the lines have %d templates", templates)
	}
}

func TestReadingsWithManyDecimalsAreSmall(t *testing.T) {
	random, step := rand.New(rand.NewPCG(1, 0)), 600
	for name, reading := range map[string]func(n float64) float64{
		"smooth":    func(n float64) float64 { return 48 + math.Sin(n/1000)/10 },
		"recurring": func(float64) float64 { step += random.IntN(3) - 1; return 10 + math.Log(float64(step)) },
	} {
		var lines []string
		for n := range 4000 {
			lines = append(lines, fmt.Sprintf(`{"v":%.10f}`, reading(float64(n))))
		}
		encoded, err := gather(parseLines(t, new(parse.Parser), lines), block.Compact)
		testkit.Check(t, err)
		b, err := block.Parse(encoded)
		testkit.Check(t, err)
		checkRows(t, random, b, lines)
		if bits, most := 8*len(encoded)/len(lines), map[string]int{"smooth": 12, "recurring": 3}[name]; bits > most {
			t.Errorf("a %s reading takes %d bits, and should take %d at most", name, bits, most)
		}
	}
}

func TestReadingsWithoutTrailingZerosShareAPattern(t *testing.T) {
	for name, spell := range map[string]func(float64) string{"Go": func(f float64) string { return fmt.Sprint(f) }, "Python": pythonFloat} {
		var lines []string
		for n := range 1000 {
			lines = append(lines, `{"v":`+spell(float64(n-500)/100)+`}`)
		}
		b := parseLines(t, new(parse.Parser), lines)
		checkRows(t, rand.New(rand.NewPCG(1, 0)), b, lines)
		var f block.Frame
		f.Reset(b)
		c := f.Column(b.Find(block.NameOf(block.Field, ".v")))
		if len(c.Patterns) != 1 {
			t.Errorf("as %s prints them, the readings have %d patterns", name, len(c.Patterns))
		}
		for n, value := range c.Values {
			if got, _ := c.Number(value); got != float64(n-500)/100 {
				t.Fatalf("as %s prints them, reading %d is %v", name, n, got)
			}
		}
	}
}

func TestACounterWithFewJumpsNeedsNoSection(t *testing.T) {
	var lines []string
	for n := range uint64(4000) {
		lines = append(lines, fmt.Sprintf(`{"v":%d}`, n+scramble(n/400)%100_000))
	}
	encoded, err := gather(parseLines(t, new(parse.Parser), lines), block.Compact)
	testkit.Check(t, err)
	b, err := block.Parse(encoded)
	testkit.Check(t, err)
	checkRows(t, rand.New(rand.NewPCG(1, 0)), b, lines)
	if header := lengthBytes + int(binary.LittleEndian.Uint32(encoded)); header != len(encoded) || header > 150 {
		t.Errorf("the block takes %d bytes, of which %d are its header", len(encoded), header)
	}
}
