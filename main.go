// Edgelog is a log database for IoT gateways.
package main

import (
	"os"
	_ "time/tzdata" // a bare gateway may have no zone files

	"edgelog/cli"
)

func main() { os.Exit(cli.Main()) }
