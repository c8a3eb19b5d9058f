package servers

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a server from outliving a test that times out, and so runs no clean-up.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
