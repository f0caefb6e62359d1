package lab

import "syscall"

// dieWithParent covers a test binary that panics, times out or is killed, and so never calls Stop.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
