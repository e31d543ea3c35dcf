package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"edgelog/internal/text/output"
	"edgelog/internal/text/remedy"
)

// stderr takes all but results. Messages quote file names and records, so it escapes control codes.
var stderr = output.Escaping(os.Stderr)

// notef prints a line that is not a result.
func notef(format string, args ...any) {
	_, _ = fmt.Fprintln(stderr, withAdvice(remedy.ForCommands(fmt.Sprintf(format, args...))))
}

// stdout takes results. A pipe may end at a terminal too, as with ssh.
var stdout = sync.OnceValue(func() io.Writer {
	if isTerminal(os.Stdout) {
		return output.Escaping(os.Stdout)
	}
	return output.EscapingC1(os.Stdout)
})

// printf prints a line of results.
func printf(format string, args ...any) error {
	_, err := fmt.Fprintf(output.Escaping(os.Stdout), format+"\n", args...)
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// canDraw reports whether file is a terminal that understands colours and cursor movement.
func canDraw(file *os.File) bool { return isTerminal(file) && os.Getenv("TERM") != "dumb" }
