package embedded

import (
	"net"
	"path/filepath"
)

// Exists reports whether a data folder holds a database that this user can read.
func Exists(path string) bool {
	major, err := (&dataDir{path: path}).major()
	return err == nil && major != noData
}

// RunningURL returns the address of the server that another process runs on a data folder, or "" if none answers.
func RunningURL(path string) string {
	state, err := readPIDFile((&dataDir{path: path}).cluster())
	if err != nil || !state.ready {
		return ""
	}
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(state.socketDir, ".s.PGSQL."+port)})
	if err != nil {
		return ""
	}
	_ = socket.Close()
	return urlOf(state.socketDir)
}
