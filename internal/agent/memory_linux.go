package agent

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// releaseProgram unmaps the pages of the program's file. Starting and running touch about 70 MB of them, which a look
// has little use for. The kernel maps a page again when it is next needed.
func releaseProgram() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without it, the pages only stay.
	for _, each := range unchangedFilePages(string(mappings)) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, each.start, each.end-each.start, syscall.MADV_DONTNEED)
	}
}

type addresses struct{ start, end uintptr }

// unchangedFilePages returns the mappings of files that cannot be written, and never were. Any other would lose data.
func unchangedFilePages(smaps string) (found []addresses) {
	var mapping addresses
	var isReadOnlyFile bool
	for line := range strings.Lines(smaps) {
		// A mapping begins with "start-end rights offset device inode path", and its figures follow as "Name: 4 kB".
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case !strings.HasSuffix(words[0], ":"):
			_, err := fmt.Sscanf(words[0], "%x-%x", &mapping.start, &mapping.end)
			isReadOnlyFile = err == nil && len(words) > 5 &&
				strings.HasPrefix(words[1], "r-") && strings.HasPrefix(words[5], "/")
		case isReadOnlyFile && words[0] == "Anonymous:" && words[1] == "0":
			found = append(found, mapping)
		}
	}
	return found
}
