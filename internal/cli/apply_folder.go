package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
)

// folder is a fleet's folder on disk, as export, diff and apply see it.
type folder struct{ *os.Root }

// readFolder returns the files that diff and apply send. One that the console would refuse is sent with no text.
func readFolder(dir string) (fleetfile.Files, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	f := folder{root}
	names, err := f.list()
	problems := []error{err}
	files, size := f.misplaced(), 0
	for _, name := range names {
		files[name] = ""
		if fleetfile.IsKnown(name) {
			files[name], err = f.text(name)
			problems = append(problems, err)
		}
		if size += len(name) + len(files[name]); len(files) > fleetfile.MaxFiles || size > fleetfile.MaxBytes {
			return nil, fmt.Errorf("%s is over the limit of %d files and %d MiB",
				f.Name(), fleetfile.MaxFiles, fleetfile.MaxBytes>>20)
		}
	}
	return files, errors.Join(problems...)
}

// list returns the files under the two top folders that are not ignored. It refuses every link there: one would
// make two clusters share a file that export writes for each, and Git for Windows does not keep it.
func (f folder) list() (names []string, err error) {
	tops, err := fs.ReadDir(f.FS(), ".")
	problems := []error{err}
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("read %s: %w", f.shown(name), err))
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), "."), entry.IsDir():
		case !entry.Type().IsRegular():
			problems = append(problems, fmt.Errorf("%s is a link or a special file; put a plain file or folder "+
				"in its place, and share values through a value set", f.shown(name)))
		case fleetfile.IsKnown(name) && f.standsForLink(name, entry):
			problems = append(problems, fmt.Errorf("%s holds only the path of another file, as a link does in Git "+
				"for Windows; put the text itself there, or end the line if it is meant", f.shown(name)))
		case !fleetfile.IsIgnored(name):
			names = append(names, name)
		}
		return nil
	}
	for _, top := range tops {
		// Clusters is clusters on macOS and Windows, so the file system is asked.
		kind, near := fleetfile.MeantKind(top.Name())
		if _, err := f.Lstat(kind.Folder); !near || err != nil || !strings.EqualFold(top.Name(), kind.Folder) {
			continue
		}
		if !top.IsDir() {
			problems = append(problems, fmt.Errorf("%s must be a folder, and not a link or a file", f.shown(top.Name())))
			continue
		}
		problems = append(problems, fs.WalkDir(f.FS(), top.Name(), visit))
	}
	return names, errors.Join(problems...)
}

// standsForLink recognizes what Git checks out where it makes no links: the target's path, with no line end.
func (f folder) standsForLink(name string, entry fs.DirEntry) bool {
	const maxPathBytes = 260
	if info, err := entry.Info(); err != nil || info.Size() > maxPathBytes {
		return false
	}
	target, err := f.ReadFile(name)
	if err != nil || strings.Contains(string(target), "\n") {
		return false
	}
	info, err := os.Stat(filepath.Join(f.Name(), path.Dir(name), string(target)))
	return err == nil && !info.IsDir()
}

// misplaced returns the files that describe a cluster or set in a top folder such as value_sets.
func (f folder) misplaced() fleetfile.Files {
	files := fleetfile.Files{}
	tops, _ := fs.ReadDir(f.FS(), ".") // list reports a failure.
	for _, top := range tops {
		kind, near := fleetfile.MeantKind(top.Name())
		if !near || top.Name() == kind.Folder {
			continue
		}
		entries, _ := fs.ReadDir(f.FS(), top.Name()) // It may be anything of anyone's.
		for _, entry := range entries {
			first := path.Join(top.Name(), entry.Name(), kind.Names[0])
			if text, err := f.text(first); err == nil && kind.Describes(text) {
				files[first] = text
			}
		}
	}
	return files
}

// text returns a file as UTF-8.
func (f folder) text(name string) (string, error) {
	switch info, err := f.Stat(name); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", f.shown(name))
	case info.Size() > fleetfile.MaxFileBytes:
		return "", fmt.Errorf("%s is over the limit of %d MiB", f.shown(name), fleetfile.MaxFileBytes>>20)
	}
	content, err := f.ReadFile(name)
	if err != nil {
		return "", err
	}
	// PowerShell's > writes UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text), cmp.Or(err, requireUTF8(f.shown(name), text))
}

func (f folder) shown(name string) string { return shownPath(f.Name(), name) }

// shownPath returns a file's path as the user would type it.
func shownPath(dir, name string) string {
	return printable(filepath.Join(dir, filepath.FromSlash(name)))
}
