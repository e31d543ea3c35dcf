package wire

import (
	"fmt"

	"github.com/VictoriaMetrics/easyproto"
)

// A message walks the fields of a protobuf message. The first failure ends every walk that shares err.
type message struct {
	easyproto.FieldContext
	rest []byte
	err  *error
}

func (m *message) next() bool {
	if len(m.rest) == 0 || *m.err != nil {
		return false
	}
	m.rest, *m.err = m.NextField(m.rest)
	return *m.err == nil
}

// find moves to the next field of a number.
func (m *message) find(number uint32) bool {
	for m.next() {
		if m.FieldNum == number {
			return true
		}
	}
	return false
}

// fail keeps the first failure. It passes over nil.
func (m *message) fail(err error) {
	if *m.err == nil {
		*m.err = err
	}
}

func (m *message) check(ok bool) {
	if !ok {
		m.fail(fmt.Errorf("field %d has the wrong type", m.FieldNum))
	}
}

func (m *message) bytes() []byte {
	value, ok := m.Bytes()
	m.check(ok)
	return value
}

func (m *message) inner() message { return message{rest: m.bytes(), err: m.err} }

func (m *message) varint() int64 {
	value, ok := m.Int64()
	m.check(ok)
	return value
}

func (m *message) fixed() uint64 {
	value, ok := m.Fixed64()
	m.check(ok)
	return value
}

// pair reads fields 1 and 2, which is how names and their values come.
func (m message) pair() (first, second []byte) {
	for m.next() {
		switch m.FieldNum {
		case 1:
			first = m.bytes()
		case 2:
			second = m.bytes()
		}
	}
	return first, second
}
