// Edgelog is a log database for IoT gateways.
package main

import (
	"os"
	_ "time/tzdata" // a bare gateway may have no zone files

	_ "golang.org/x/crypto/x509roots/fallback" // nor any CA certificates

	"edgelog/cli"
)

func main() { os.Exit(cli.Main()) }
