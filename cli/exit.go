package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/spf13/cobra"

	"edgelog/internal/api/client"
	"edgelog/internal/config"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
)

// These end a command that has already said what went wrong.
var (
	errPartial = errors.New("done in part")
	errFailed  = errors.New("failed")
)

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report is the one place where an error becomes a message and an exit code.
func report(cmd *cobra.Command, err error) int {
	switch {
	case err == nil, isClosedOutput(err):
		return exitDone
	case errors.Is(err, errPartial):
		return exitPartial
	case errors.Is(err, errFailed):
		return exitFailed
	case isUsage(err):
		notef("edgelog: %v\nSee '%s --help'.", err, cmd.CommandPath())
		return exitUsage
	}
	notef("edgelog: %v", err)
	return exitFailed
}

// isClosedOutput is true after 'query | head', but not for a broken connection.
func isClosedOutput(err error) bool {
	write, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(write, syscall.EPIPE)
}

func isUsage(err error) bool {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status == http.StatusBadRequest
	}
	_, ok := errors.AsType[usageError](err)
	return ok || errors.Is(err, config.ErrOverride)
}
