package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

// confirm asks a question on standard error. Any answer but yes, and no answer at all, means no.
func confirm(question string) bool {
	_, _ = fmt.Fprintf(stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if !isTerminal(os.Stdin) {
		notef("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
