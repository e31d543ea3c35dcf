package logql

import (
	"strconv"
	"strings"
)

const messageLabel = "msg"

// A numberParser gives a line that is only a number, as many sensors send, the label msg.
// No query names it: it comes before each filter on that label.
type numberParser struct{}

func (numberParser) apply(e *entry) bool {
	text := strings.TrimSpace(e.line)
	if strings.Trim(text, "0123456789+-.eE") != "" { // common, and an error is slow to make
		return true
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		e.labels.add(messageLabel, text)
	}
	return true
}
