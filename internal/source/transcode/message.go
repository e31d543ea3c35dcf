package transcode

import (
	"errors"
	"fmt"
	"io"

	"edgelog/internal/parse"
)

// MaxMessageBytes bounds the JSON of all the records in one message, which are stored as one batch.
const MaxMessageBytes = 2 * parse.MaxRecordBytes

// ErrMessageTooLong is for a message that is past MaxMessageBytes.
var ErrMessageTooLong = fmt.Errorf("it is over %d MiB as JSON", MaxMessageBytes>>20)

var errNotRecords = errors.New("it is not maps with names for keys")

// Lines gives all the records of a message as JSON lines.
func Lines(format Format, message []byte) ([]byte, error) {
	return NewReader(format, message).lines(false)
}

// Detect is Lines for a message that may be anything, such as a sensor's packed struct. Nearly any bytes start like
// CBOR or MessagePack, so it asks for strong evidence: in just one format, all of it is maps with names for keys.
func Detect(message []byte) (lines []byte, format Format, ok bool) {
	asCBOR, cborErr := NewReader(CBOR, message).lines(true)
	asMessagePack, messagePackErr := NewReader(MessagePack, message).lines(true)
	switch {
	case cborErr == nil && messagePackErr != nil:
		return asCBOR, CBOR, true
	case cborErr != nil && messagePackErr == nil:
		return asMessagePack, MessagePack, true
	}
	return nil, "", false
}

func (r *Reader) lines(onlyNamedMaps bool) (lines []byte, err error) {
	for {
		line, err := r.Next()
		switch {
		case err == io.EOF:
			return lines, nil
		case err != nil:
			return nil, err
		case onlyNamedMaps && r.isOdd:
			return nil, errNotRecords
		case len(lines)+len(line) >= MaxMessageBytes:
			return nil, ErrMessageTooLong
		case len(lines) > 0:
			lines = append(lines, '\n')
		}
		lines = append(lines, line...)
	}
}
