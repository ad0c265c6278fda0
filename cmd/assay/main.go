// Assay reviews pull requests, including those that strangers write.
package main

import (
	"os"

	"assay/internal/cli"
)

func main() { os.Exit(cli.Main()) }
