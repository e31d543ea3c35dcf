package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
)

// Version is this release's number. The packages take theirs from the binary.
const Version = "0.2.0"

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  edgelog version",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return printf("edgelog version %s", version()) },
	}
}

func version() string {
	return fmt.Sprintf("%s %s %s/%s", Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
