//go:build !linux

package embedded

import "syscall"

// inheritedFolders is empty because only Linux gives paths into a folder that a process was handed open.
const inheritedFolders = ""

func dieWithParent(*syscall.SysProcAttr) {}
