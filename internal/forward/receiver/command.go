package receiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"edgelog/internal/alert/event"
)

// exitRefused is EX_DATAERR of sysexits.h: the input was wrong.
const exitRefused = 65

// passedVariables are all that a command gets of the environment, which may hold tokens and keys.
var passedVariables = []string{"PATH", "HOME", "LANG", "TZ"}

var errSlowCommand = fmt.Errorf("the command did not end within %v", patience)

// runCommand gives a program a webhook's body on standard input. No shell reads anything.
func runCommand(ctx context.Context, command []string, notifier string, e *event.Event) error {
	body, err := marshal(newWebhookBody(notifier, e))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSlowCommand)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = []string{}
	for _, name := range passedVariables {
		if value, isSet := os.LookupEnv(name); isSet {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	var complaint firstBytes
	cmd.Stdin, cmd.Stderr = bytes.NewReader(body), &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its children can be ended with it
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a child that it leaves behind may keep the pipes open

	err = cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	reason := "the command failed: " + err.Error()
	if text := oneLine(string(complaint)); text != "" {
		reason += ": " + text
	}
	if cmd.ProcessState.ExitCode() == exitRefused {
		return &Refusal{Reason: reason}
	}
	return errors.New(reason)
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	*f = append(*f, p[:min(len(p), 2*maxReasonBytes-len(*f))]...)
	return len(p), nil
}
