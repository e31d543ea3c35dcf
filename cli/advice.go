package cli

import (
	"log/slog"
	"strings"
	"syscall"
)

// isDenial goes by the text, which is all that is left of an error of the process that holds the folder.
// A message that has its own advice does not end like this.
func isDenial(message string) bool { return strings.HasSuffix(message, ": "+syscall.EACCES.Error()) }

// withAdvice gives a next step to a permission error that has none.
func withAdvice(message string) string {
	if !isDenial(message) {
		return message
	}
	return message + "; use chown, chmod or a group to give edgelog's user access to that path"
}

// adviseInLog is withAdvice for the values of a log line.
func adviseInLog(_ []string, attr slog.Attr) slog.Attr {
	if text := attr.Value.String(); isDenial(text) {
		return slog.String(attr.Key, withAdvice(text))
	}
	return attr
}
