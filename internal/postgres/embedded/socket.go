package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	socketDirPrefix = appName + "-pg-"
	socketName      = ".s.PGSQL." + port
	// A socket's whole path may have 103 bytes on macOS. Ten are kept for the folder's random suffix.
	longestSocketBase = 103 - len("/"+socketDirPrefix) - 10 - len("/"+socketName)
)

// newSocketDir makes a private folder away from the data folder, whose path may be too long for a socket.
func newSocketDir(owner account) (string, error) {
	base := os.TempDir()
	// Clients read a comma as a list of hosts.
	if !filepath.IsAbs(base) || len(base) > longestSocketBase || strings.ContainsAny(base, `,"`) || !owner.canEnter(base) {
		base = "/tmp"
	}
	dir, err := os.MkdirTemp(base, socketDirPrefix)
	if err != nil {
		return "", fmt.Errorf("create a folder for PostgreSQL's socket (TMPDIR): %w", err)
	}
	return dir, owner.own(dir)
}

// resetSocketDir readies the folder for a new postmaster, even if a cleaner of temporary files has removed it.
func resetSocketDir(dir string, owner account) error {
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		return owner.own(dir)
	case err != nil:
		return err
	case !info.IsDir() || info.Mode().Perm() != 0o700 || ownerOf(info).uid != owner.uid:
		return fmt.Errorf("the folder of PostgreSQL's socket, %s, is no longer private: restart the console", dir)
	}
	removeSocket(dir)
	return nil
}

func isSocketDir(dir string) bool { return strings.HasPrefix(filepath.Base(dir), socketDirPrefix) }

// removeSocketDir is not recursive, because dir may have been read from a file.
func removeSocketDir(dir string) {
	if isSocketDir(dir) {
		removeSocket(dir)
		_ = os.Remove(dir)
	}
}

func removeSocket(dir string) {
	_ = os.Remove(filepath.Join(dir, socketName))
	_ = os.Remove(filepath.Join(dir, socketName+".lock"))
}
