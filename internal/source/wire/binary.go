package wire

import (
	"errors"
	"io"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/source/transcode"
	"edgelog/store/record"
)

// Binary decodes a whole body of CBOR or MessagePack, which includes Fluent Bit's events.
func (d *Decoder) Binary(format transcode.Format, body []byte) error {
	records := transcode.NewReader(format, body)
	for d.beginGroup(); ; {
		d.begin()
		line, err := records.Next()
		if errors.Is(err, transcode.ErrTooLong) {
			d.own.refuse(parse.TooLong)
			err = nil
		}
		if err == nil {
			err = d.add(line, time.Time{}, record.NoLevel)
		}
		if err == io.EOF {
			return d.finish(string(format), nil)
		} else if err != nil {
			return d.finish(string(format), err)
		}
	}
}
