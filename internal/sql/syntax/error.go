package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is a mistake at some place in a query.
type Error struct {
	At      int // in bytes
	Message string
	text    string
}

// Fail ends the reading or planning of a query. Catch turns it into an error.
func Fail(at int, format string, args ...any) {
	panic(&Error{At: at, Message: fmt.Sprintf(format, args...)})
}

// Catch, when deferred, stores the Error of a Fail about the given text.
func Catch(text string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		cause.text, cause.At = text, max(0, min(cause.At, len(text)))
		*err = cause
	default:
		panic(cause)
	}
}

// Error gives the message, then the line with a mark under the place.
func (e *Error) Error() string {
	const reach = 36 // characters on each side, so that it fits a terminal
	before := e.text[:e.At]
	line, before := 1+strings.Count(before, "\n"), before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(e.text[e.At:], "\n")
	left, right := []rune(strings.Map(printable, before)), []rune(strings.Map(printable, after))
	if len(left) > reach {
		left = append([]rune{'…'}, left[len(left)-reach:]...)
	}
	if len(right) > reach {
		right = append(right[:reach], '…')
	}
	return fmt.Sprintf("line %d, column %d: %s\n  %s%s\n  %*s", line, 1+utf8.RuneCountInString(before), e.Message,
		string(left), string(right), len(left)+1, "^")
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
