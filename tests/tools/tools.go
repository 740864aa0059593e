// Package tools finds the programs that the install script beside it provides.
package tools

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Root is the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Bin is the folder of the tools, and of the plugin under test.
func Bin() string { return filepath.Join(Root(), ".tools", "bin") }

// Command prepares to run a tool. A missing one is an error. CHARTWAVE_TEST_PULUMI names another tool to run as pulumi.
func Command(name string, args ...string) (*exec.Cmd, error) {
	if name == "pulumi" {
		name = cmp.Or(os.Getenv("CHARTWAVE_TEST_PULUMI"), name)
	}
	path := filepath.Join(Bin(), name)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s is missing; run `make tools`: %w", name, err)
	}
	return exec.Command(path, args...), nil
}

// BuildPlugin brings the plugin and the command in Bin up to date with the source.
func BuildPlugin() error {
	if output, err := exec.Command("make", "--silent", "-C", Root(), "build").CombinedOutput(); err != nil {
		return fmt.Errorf("make build: %w\n%s", err, output)
	}
	return nil
}
