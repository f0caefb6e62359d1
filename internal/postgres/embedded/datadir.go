package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

const (
	appName = "cloudpilot-console"
	noData  = 0 // The major version of a database that does not exist yet.
)

// DefaultDataDir returns the usual place for this user's data. It creates nothing.
func DefaultDataDir() (string, error) {
	if isRoot() {
		// PostgreSQL runs as another account, which may not enter root's home.
		return filepath.Join("/var/lib", appName), nil
	}
	return userDataDir()
}

func userDataDir() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, appName), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no home folder to keep the database in, so set CONSOLE_DATA_DIR: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", appName), nil
	}
	return filepath.Join(home, ".local", "share", appName), nil
}

// dataDir is a data folder that no other console is using.
type dataDir struct {
	path string
	lock *flock.Flock
}

func lockDataDir(path string) (*dataDir, error) {
	if path == "" {
		return nil, errors.New("the private PostgreSQL needs a data folder: set CONSOLE_DATA_DIR")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the data folder: %w", err)
	}
	mode := fs.FileMode(0o700)
	if isRoot() {
		mode = 0o711 // PostgreSQL's account passes through to its own folder.
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return nil, fmt.Errorf("create the data folder (CONSOLE_DATA_DIR): %w", err)
	}
	lock := flock.New(filepath.Join(path, "console.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data folder (CONSOLE_DATA_DIR): %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another console is using the data folder %s: stop it, or set CONSOLE_DATA_DIR to another folder", path)
	}
	return &dataDir{path: path, lock: lock}, nil
}

func (d *dataDir) unlock() error { return d.lock.Unlock() }

func (d *dataDir) cluster() string   { return filepath.Join(d.path, "postgres") }
func (d *dataDir) staging() string   { return filepath.Join(d.path, "postgres.unfinished") }
func (d *dataDir) leaseFile() string { return filepath.Join(d.path, "postgres.lock") }

// major returns the major version that wrote the database, or noData.
func (d *dataDir) major() (int, error) {
	entries, err := os.ReadDir(d.cluster())
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return noData, nil
	case err != nil:
		return 0, fmt.Errorf("read the database folder: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(d.cluster(), "PG_VERSION"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("read the database's version: %w", err)
	}
	number, _, _ := strings.Cut(strings.TrimSpace(string(text)), ".")
	major, err := strconv.Atoi(number)
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s holds files but no valid PG_VERSION, so it is damaged or is not a database. "+
			"Nothing was changed: restore it, move it away, or set CONSOLE_DATA_DIR to another folder", d.cluster())
	}
	return major, nil
}
