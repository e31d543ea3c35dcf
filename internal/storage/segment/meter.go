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
	// Of later blocks the first few rows will do, which are quick to decode. They are one device's, so the estimate
	// is good only because each block starts with another.
	manyRecords, fewSampledRows = 8192, 8
)

// A Meter sums up blocks. The zero value is ready.
type Meter struct {
	total   Amount
	days    map[int64]Amount
	devices map[string]Amount
	columns map[block.Name]*Amount
	added   []meteredColumn // of the current block
	rows    []uint32
	text    []byte
}

type meteredColumn struct {
	name block.Name
	Amount
}

// Add counts the block of a frame that was just reset. It decodes every column, and shows those
// that are no vectors to visit, if that is not nil.
func (m *Meter) Add(f *block.Frame, blockBytes int64, visit func(*block.Column)) {
	if m.days == nil {
		m.days, m.devices, m.columns = map[int64]Amount{}, map[string]Amount{}, map[block.Name]*Amount{}
	}
	rows := int64(f.Block().Rows())
	whole := Amount{rows, blockBytes, m.estimateRaw(f)}
	m.added = m.added[:0]
	f.EachColumn(func(name block.Name, c *block.Column, storedBytes int64) {
		amount := Amount{Records: rows, Bytes: storedBytes}
		if c != nil {
			amount.Records, amount.Raw = m.weigh(c)
		}
		if m.added = append(m.added, meteredColumn{name, amount}); c != nil && visit != nil {
			visit(c)
		}
	})
	if f.Err() != nil {
		return
	}
	m.total = m.total.Plus(whole)
	m.addDays(f, whole)
	m.addColumns(blockBytes)
	if devices := f.Part(block.Device); !slices.ContainsFunc(devices.Of, func(of uint32) bool { return of != devices.Of[0] }) {
		id := string(devices.Text(0))
		m.devices[id] = m.devices[id].Plus(whole)
	}
}

// estimateRaw writes out a few of a block's records, to tell the bytes of all as they were sent.
func (m *Meter) estimateRaw(f *block.Frame) (bytes int64) {
	rows := f.Block().Rows()
	if m.total.Records < manyRecords {
		m.rows = appendSpread(m.rows[:0], rows, sampledRows)
	} else {
		m.rows = appendSpread(m.rows[:0], min(rows, fewSampledRows), fewSampledRows)
	}
	f.Select(m.rows)
	for row := range uint32(len(m.rows)) {
		m.text = f.AppendRaw(m.text[:0], row)
		bytes += int64(len(m.text) + len("\n"))
	}
	return bytes * int64(rows) / int64(len(m.rows))
}

// appendSpread appends at most some of the numbers below count, in order.
func appendSpread(dst []uint32, count, most int) []uint32 {
	taken := min(count, most)
	for i := range taken {
		dst = append(dst, uint32(i*count/taken+i*i%(count/taken))) // off the beat, for records that come in cycles
	}
	return dst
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

// addColumns scales the stored bytes of the block's columns so that they add up to the block's.
func (m *Meter) addColumns(blockBytes int64) {
	sum := int64(1)
	for _, column := range m.added {
		sum += column.Bytes
	}
	for _, column := range m.added {
		known := m.columns[column.name]
		if known == nil && len(m.columns) >= maxMeteredColumns {
			continue
		} else if known == nil {
			known = new(Amount)
			m.columns[block.Name(strings.Clone(string(column.name)))] = known
		}
		column.Bytes = column.Bytes * blockBytes / sum
		*known = known.Plus(column.Amount)
	}
	clear(m.added) // a name would keep its block alive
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
	m.rows = appendSpread(m.rows[:0], len(c.Rows), sampledCells)
	for _, cell := range m.rows {
		value := c.Values[cell]
		kind := c.Patterns[c.PatternOf[value]].Text.Kind()
		if m.text = append(m.text[:0], key...); kind.Scalar() {
			m.text = c.AppendText(m.text, value)
		}
		if raw += int64(len(m.text)); path != "" && kind != pattern.Number && kind != pattern.Keyword {
			raw += int64(len(`""`)) // or brackets
		}
	}
	return rows, raw * int64(len(c.Rows)) / int64(max(len(m.rows), 1))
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
