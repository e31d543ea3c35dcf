package api

import (
	"net/url"
	"testing"
	"time"
)

func decodeQuery(text string) (*Query, error) {
	values, _ := url.ParseQuery(text)
	q := NewQuery(time.Now())
	return q, QueryParams.Decode(values, q)
}

func TestLettersNameParameters(t *testing.T) {
	if q, err := decodeQuery("A=1&B=2&w&d=a&device=b"); err != nil || q.View.After != 1 || q.View.Before != 2 || !q.Flags.WholeWords || len(q.Devices) != 2 {
		t.Errorf("got %+v, %v", q, err)
	}
	for _, text := range []string{"a=1", "=1", "n=1&limit=2"} {
		if _, err := decodeQuery(text); err == nil {
			t.Errorf("%s: want an error", text)
		}
	}
}

func TestFieldTakesOnlyEquality(t *testing.T) {
	for pair, valid := range map[string]bool{"a=1": true, "a b=>=1": true, "a=": true, "a>1": false, "a>=1": false, "a!=1": false, "a = 1": false, "=1": false} {
		if _, err := decodeQuery("field=" + url.QueryEscape(pair)); (err == nil) != valid {
			t.Errorf("%s: got %v", pair, err)
		}
	}
}

func TestOffsetsAreZones(t *testing.T) {
	for _, text := range []string{"timezone=%2B08:00", "timezone=+08:00", "timezone=+0800"} {
		q, err := decodeQuery(text)
		if err != nil || q.Now.In(q.Zone).Format("Z07:00") != "+08:00" {
			t.Errorf("%s: got %v, %v", text, q.Zone, err)
		}
	}
}
