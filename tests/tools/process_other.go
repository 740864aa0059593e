//go:build !linux

package tools

import "os/exec"

// EndWithParent does nothing: only Linux can tie a process to its parent's life.
func EndWithParent(*exec.Cmd) {}
