package block

import (
	"errors"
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
