package block

import (
	"errors"

	"edgelog/internal/storage/pack"
)

// The decoder treats a block past these limits as damaged, so that corrupt counts cannot exhaust memory.
// In addition, no header or section may be longer than pack.MaxBytes.
const (
	// MaxRows bounds a block's rows.
	MaxRows = 8192

	maxCells     = 1 << 22 // of a column
	maxVariables = 1 << 23 // of a column
)

// A block's size is the bytes of its columns, both encoded and decoded, before any compression.
// Encoders bound that one number, and so stay within each of the decoder's limits.
const (
	cellBytes     = 12
	variableBytes = 8

	// maxSize is about twice the size of the largest record that the parser takes.
	maxSize = min(32<<20, maxCells*cellBytes, maxVariables*variableBytes, pack.MaxBytes)

	// A Table knows its size only once it is encoded, so it goes by an estimate for each value and
	// each byte of text. It is full when the estimate still leaves room for the largest record.
	estimatePerValue, estimatePerByte = 32, 8
	fullEstimate                      = maxSize / 4
)

// ErrTooLarge means that Gather was given more than fits in a block or in its memory. It has then emitted nothing.
var ErrTooLarge = errors.New("the rows are too large to be gathered together")
