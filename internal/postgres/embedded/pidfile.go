package embedded

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const pidFileName = "postmaster.pid"

// pidFile is what a postmaster has said about itself. It writes the lines one by one, so any field may be unset.
type pidFile struct {
	pid       int
	socketDir string
	listening bool
	ready     bool
}

func readPIDFile(cluster string) (pidFile, error) {
	text, err := os.ReadFile(filepath.Join(cluster, pidFileName))
	if err != nil {
		return pidFile{}, err
	}
	lines := strings.Split(string(text), "\n")
	line := func(number int) string {
		if number > len(lines) {
			return ""
		}
		return strings.TrimSpace(lines[number-1])
	}
	pid, _ := strconv.Atoi(line(1))
	return pidFile{pid: pid, socketDir: line(5), listening: line(5) != "" || line(6) != "", ready: line(8) == "ready"}, nil
}
