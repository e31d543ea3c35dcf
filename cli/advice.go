package cli

import (
	"log/slog"
	"strings"
	"syscall"

	"edgelog/internal/text/remedy"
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

// adviseInLog words the remedies in the values of a log line, and adds any advice.
func adviseInLog(_ []string, attr slog.Attr) slog.Attr {
	text := attr.Value.String()
	if worded := withAdvice(remedy.ForCommands(text)); worded != text {
		return slog.String(attr.Key, worded)
	}
	return attr
}
