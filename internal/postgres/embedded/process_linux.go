package embedded

import "syscall"

// inheritedFolders is where a process can enter a folder that it was handed open, whatever lies above that folder.
const inheritedFolders = "/proc/self/fd"

// dieWithParent uses PostgreSQL's immediate shutdown, which unlike SIGKILL frees its shared memory.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
