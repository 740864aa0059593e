package tools

import (
	"os/exec"
	"syscall"
)

// EndWithParent makes a process end if the one that started it dies without cleaning up.
func EndWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
