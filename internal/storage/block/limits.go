package block

import (
	"errors"

	"edgelog/internal/storage/pack"
)

// The decoder takes a block past these limits for damaged, so that false counts cannot exhaust memory.
// It has one more: no header or section is longer than pack.MaxBytes.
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

// ErrTooLarge is Gather's answer to more than it may put in a block or hold at once. It has then emitted nothing.
var ErrTooLarge = errors.New("the rows are too large to be gathered together")
