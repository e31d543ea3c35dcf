package segment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

const (
	// maxMeteredColumns bounds a Meter, since keys may be ids that never repeat.
	maxMeteredColumns = 1024
	// Writing out every record would double the cost of a seal, so sizes as sent come from samples of a block.
	sampledRows, sampledCells = 32, 8
	// The errors of many blocks even out, so later ones need fewer.
	manyRecords, fewSampledRows = 8192, 8
)

// A Meter sums up blocks. The zero value is ready.
type Meter struct {
	total   Amount
	days    map[int64]Amount
	devices map[string]Amount
	columns map[block.Name]*Amount
	sizes   []int64
	text    []byte
}

// Add counts the block of a frame that was just reset, and decodes all of it.
func (m *Meter) Add(f *block.Frame, blockBytes int64) {
	if m.days == nil {
		m.days, m.devices, m.columns = map[int64]Amount{}, map[string]Amount{}, map[block.Name]*Amount{}
	}
	m.sizes = f.StoredSizes(m.sizes[:0])
	if f.Err() != nil {
		return
	}
	rows := f.Block().Rows()
	samples := sampledRows
	if m.total.Records >= manyRecords {
		samples = fewSampledRows
	}
	whole := Amount{int64(rows), blockBytes, m.sample(rows, samples, func(row int) []byte {
		return append(f.AppendRaw(m.text[:0], uint32(row)), '\n')
	})}
	m.total = m.total.Plus(whole)
	m.addDays(f, whole)
	m.addColumns(f, blockBytes)
	if devices := f.Part(block.Device); !slices.ContainsFunc(devices.Of, func(of uint32) bool { return of != devices.Of[0] }) {
		id := string(devices.Text(0))
		m.devices[id] = m.devices[id].Plus(whole)
	}
}

// sample estimates the length of all of count texts from a few.
func (m *Meter) sample(count, most int, text func(i int) []byte) (bytes int64) {
	taken := min(count, most)
	stride := count / max(taken, 1)
	for i := range taken {
		m.text = text(i*count/taken + i*i%stride) // off the beat, for records that come in cycles
		bytes += int64(len(m.text))
	}
	return bytes * int64(count) / int64(max(taken, 1))
}

func (m *Meter) addDays(f *block.Frame, whole Amount) {
	const dayLength = int64(24 * time.Hour)
	for times := f.Vector(block.Time); len(times) > 0; {
		day, run := times[0]/dayLength, 1
		for start := day * dayLength; run < len(times) && uint64(times[run]-start) < uint64(dayLength); {
			run++
		}
		m.days[day], times = m.days[day].Plus(whole.Of(int64(run))), times[run:]
	}
}

func (m *Meter) addColumns(f *block.Frame, blockBytes int64) {
	sum := int64(1)
	for _, size := range m.sizes {
		sum += size
	}
	for column, size := range m.sizes {
		name := f.Block().Name(column)
		known := m.columns[name]
		if known == nil && len(m.columns) >= maxMeteredColumns {
			continue
		} else if known == nil {
			known = new(Amount)
			m.columns[block.Name(strings.Clone(string(name)))] = known // a name would keep its block alive
		}
		added := Amount{Records: int64(f.Block().Rows()), Bytes: size * blockBytes / sum}
		if !name.Role().IsVector() {
			added.Records, added.Raw = m.weigh(f.Column(column))
		}
		*known = known.Plus(added)
	}
}

// weigh counts the rows that have a column, and estimates its keys and values as sent.
func (m *Meter) weigh(c *block.Column) (rows, raw int64) {
	path := string(c.Name.Path())
	key, rows := "", int64(len(c.Rows))
	if c.Name.Path().InArray() {
		for cell := 1; cell < len(c.Rows); cell++ {
			if c.Rows[cell] == c.Rows[cell-1] {
				rows--
			}
		}
	}
	if path != "" && !strings.HasSuffix(path, "[]") {
		key = strconv.Quote(path[strings.LastIndexByte(path, '.')+1:]) + ":,"
	}
	return rows, m.sample(len(c.Rows), sampledCells, func(cell int) []byte {
		text, value := append(m.text[:0], key...), c.Values[cell]
		kind := c.Patterns[c.PatternOf[value]].Text.Kind()
		if kind.Scalar() {
			text = c.AppendText(text, value)
		}
		if path != "" && kind != pattern.Number && kind != pattern.Keyword {
			text = append(text, `""`...) // or brackets
		}
		return text
	})
}

// Makeup packs what was counted.
func (m *Meter) Makeup() Makeup {
	fields := map[string]Amount{}
	for name, amount := range m.columns {
		field := label(name)
		sum := fields[field].Plus(*amount)
		// A time or an array is several columns of the same records.
		sum.Records = min(sum.Records, m.total.Records)
		if name.Role() == block.Field {
			sum.Records = max(amount.Records, fields[field].Records)
		}
		fields[field] = sum
	}
	return Breakdown{m.total, m.days, fields, m.devices}.Pack()
}

// label is the name that users know a column by.
func label(name block.Name) string {
	role := name.Role()
	if role == block.Head || role == block.Rank {
		role = block.Time
	}
	return cmp.Or(role.Part(), name.Path().Field(), "(keys)")
}
