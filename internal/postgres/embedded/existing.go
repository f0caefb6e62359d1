package embedded

import (
	"context"
	"fmt"
	"net"
	"os/exec"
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
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(state.socketDir, socketName)})
	if err != nil {
		return ""
	}
	_ = socket.Close()
	return urlOf(state.socketDir)
}

// Program returns the path of one of PostgreSQL's client programs: that beside a server of this major version, or else that on PATH.
func Program(ctx context.Context, binDir string, major int, name string) (string, error) {
	if runAs, err := chooseAccount("", false); err == nil {
		if install, err := findInstallation(ctx, runAs, binDir, major, ""); err == nil {
			if path, err := exec.LookPath(filepath.Join(install.dir, name)); err == nil {
				return path, nil
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s was not found: install PostgreSQL's client programs, version %d or later", name, major)
	}
	return path, nil
}
