//go:build !linux

package lab

import "syscall"

// dieWithParent has no means outside Linux. The children share the process group, so Ctrl-C still reaches them.
func dieWithParent() *syscall.SysProcAttr {
	return nil
}
