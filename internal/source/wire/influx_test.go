package wire

import (
	"bytes"
	"testing"

	"edgelog/internal/parse"
)

func FuzzInflux(f *testing.F) {
	f.Add([]byte("# a=\"\nm\\ n,t=\" s=\"a\\\"\nb\",v=1 5\r\n\nm v=\"open\nm v=2\\"))
	f.Fuzz(func(t *testing.T, body []byte) {
		d := NewDecoder(parse.Keys{}, func(points []parse.Message, _ bool) ([]parse.Refusal, error) {
			for _, point := range points {
				if len(point.Body) == 0 || bytes.ContainsRune(point.Body, '\n') {
					t.Errorf("%q gave the point %q", body, point.Body)
				}
			}
			return nil, nil
		})
		if err := d.Influx(body, "b"); err != nil || d.Records > bytes.Count(body, []byte("\n"))+1 {
			t.Errorf("%q gave %d points, %v", body, d.Records, err)
		}
	})
}
