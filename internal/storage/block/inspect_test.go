package block

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"edgelog/internal/storage/pattern"
)

// repeating gives a small block in which every row has one text many times.
func repeating(rows, copies int, text string) []byte {
	var table Table
	column := NewBuilder(NameOf(Field, ".list[]"))
	for row := range rows {
		for range copies {
			table.AddScalar(column, pattern.String, []byte(text))
		}
		table.EndRow(int64(row + 5))
	}
	return table.Encode(nil, &Encoder{Effort: Compact}, 0)
}

func TestInspectWeighsABlockByItsContents(t *testing.T) {
	text := strings.Repeat("word ", 40)
	found, err := Inspect(repeating(100, 10, text))
	if least := 100 * 10 * len(text); err != nil || found.Rows != 100 || found.Oldest != 5 || found.Newest != 104 || found.Text < least || found.Text > 2*least {
		t.Errorf("it found %+v: %v", found, err)
	}
	bomb := repeating(1000, 400, text)
	if _, err := Inspect(bomb); !errors.Is(err, errTooHeavy) || len(bomb) > 64<<10 {
		t.Errorf("%d bytes that print as 80 MB: %v", len(bomb), err)
	}
}

// cycling gives a block whose rows take turns at a few long ids, so that its column is listed.
func cycling(rows, copies int) []byte {
	var table Table
	column := NewBuilder(NameOf(Field, ".list[]"))
	for row := range rows {
		for i := range copies {
			table.AddScalar(column, pattern.String, fmt.Appendf(nil, "from 10.0.0.%d port %d", (row+i)%5, 4000+(row+i)%5))
		}
		table.EndRow(int64(row + 5))
	}
	return table.Encode(nil, &Encoder{Effort: Compact}, 0)
}

func TestInspectWeighsEveryValueOfAListedColumn(t *testing.T) {
	const rows, copies = 200, 10
	data := cycling(rows, copies)
	b, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	var f Frame
	f.Reset(b)
	if column := b.Find(NameOf(Field, ".list[]")); !f.Column(column).isListed {
		t.Fatal("the column is not listed")
	}
	found, err := Inspect(data)
	if values := rows * copies; err != nil || found.Text < values*len("from 10.0.0.1 port 4001") || found.Decoded < values*(cellBytes+2*variableBytes) {
		t.Errorf("of %d values, it found %+v: %v", values, found, err)
	}
}
