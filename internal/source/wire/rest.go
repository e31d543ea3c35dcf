package wire

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"edgelog/internal/parse"
	"edgelog/internal/text/units"
)

// maxStride bounds the JSON from one record to the next in a body that is not held whole, and so any value.
const maxStride = 2 * parse.MaxRecordBytes

// A stride reads such a body. Its failures are the decoder's, since they are not of the format.
type stride struct {
	*Decoder
	body           io.Reader
	records, bytes int
}

func (s *stride) Read(p []byte) (int, error) {
	if s.records != s.Records {
		s.records, s.bytes = s.Records, 0
	}
	n, err := s.body.Read(p)
	if s.bytes += n; s.bytes > maxStride {
		err = fmt.Errorf("%w: in a body this long, each record must be under %d MiB as JSON, and follow its labels", ErrTooLarge, maxStride>>20)
	}
	if err != nil && err != io.EOF {
		s.failure = err
		return 0, err
	}
	return n, err
}

func (d *Decoder) openJSON(body []byte) *jx.Decoder {
	const bufferBytes = 32 << 10
	if d.Rest == nil {
		return jx.DecodeBytes(body)
	}
	return jx.Decode(&stride{Decoder: d, body: io.MultiReader(bytes.NewReader(body), d.Rest)}, bufferBytes)
}

// inWindows decodes protobuf some whole top-level fields at a time, and reads Rest over those that are done.
func (d *Decoder) inWindows(window []byte, decode func([]byte) error) error {
	for d.Rest != nil {
		var err error
		rest := window
		for fields := (message{rest: window, err: &err}); fields.next(); {
			rest = fields.rest
		}
		if len(rest) == len(window) {
			d.failure = fmt.Errorf("%w: one resource's logs are over %s", ErrTooLarge, units.FormatSize(int64(len(window))))
			return d.failure
		}
		if err := decode(window[:len(window)-len(rest)]); err != nil {
			return err
		}
		kept := copy(window, rest)
		for n := 0; kept < len(window) && d.failure == nil; kept += n {
			n, d.failure = d.Rest.Read(window[kept:])
		}
		if window = window[:kept]; d.failure == io.EOF {
			d.failure, d.Rest = nil, nil
		} else if d.failure != nil {
			return d.failure
		}
	}
	return decode(window)
}
