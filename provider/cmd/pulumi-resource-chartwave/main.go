// Command pulumi-resource-chartwave is the Pulumi plugin.
package main

import (
	"fmt"
	"os"

	"github.com/chartwave/pulumi-chartwave/provider"
)

func main() {
	if err := provider.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
