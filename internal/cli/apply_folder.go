package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
)

// maxFolderDepth is past what the console reads, so that it can refuse a deeper file. It ends a loop of links.
const maxFolderDepth = 4

// folder gathers the files that diff and apply send.
type folder struct {
	// root follows links within the folder alone. One that leads out could put any file of this machine in a diff.
	root  *os.Root
	files fleetfile.Files
	size  int
	// unreadable has an error for each file that cannot be sent.
	unreadable []error
}

// readFolder returns the files under the two top folders. One that the console would refuse is sent with no text.
func readFolder(dir string) (fleetfile.Files, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	f := &folder{root: root, files: fleetfile.Files{}}
	if err := f.walk(".", 1); err != nil {
		return nil, err
	}
	return f.files, errors.Join(f.unreadable...)
}

func (f *folder) walk(dir string, depth int) error {
	entries, err := fs.ReadDir(f.root.FS(), dir)
	if err != nil {
		return fmt.Errorf("read %s: %w", f.shown(dir), err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		// What would be ignored even as a folder is not looked at, so it may be a link that leads anywhere.
		if fleetfile.IsIgnored(path.Join(name, "any")) {
			continue
		}
		switch info, err := f.root.Stat(name); {
		case err == nil && info.IsDir() && depth < maxFolderDepth:
			if err := f.walk(name, depth+1); err != nil {
				return err
			}
		case fleetfile.IsIgnored(name) && depth > 1:
		case err != nil:
			f.unreadable = append(f.unreadable, fmt.Errorf("%s cannot be read: %w; a link must be relative, "+
				"and lead to a file within %s", f.shown(name), errors.Unwrap(err), f.root.Name()))
		case depth == 1:
		case fleetfile.IsKnown(name):
			f.read(name, info)
		default:
			f.files[name] = ""
		}
		if len(f.files) > fleetfile.MaxFiles || f.size > fleetfile.MaxBytes {
			return fmt.Errorf("%s is over the limit of %d files and %d MiB",
				f.root.Name(), fleetfile.MaxFiles, fleetfile.MaxBytes>>20)
		}
	}
	return nil
}

func (f *folder) read(name string, info fs.FileInfo) {
	var text []byte
	var err error
	switch {
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", f.shown(name))
	case info.Size() > fleetfile.MaxFileBytes:
		err = fmt.Errorf("%s is over the limit of %d MiB", f.shown(name), fleetfile.MaxFileBytes>>20)
	default:
		text, err = f.readText(name)
	}
	if err != nil {
		f.unreadable = append(f.unreadable, err)
	}
	f.files[name] = string(text)
	f.size += len(name) + len(text)
}

func (f *folder) readText(name string) ([]byte, error) {
	content, err := f.root.ReadFile(name)
	if err != nil {
		return nil, err
	}
	// PowerShell's > writes UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, cmp.Or(err, requireUTF8(f.shown(name), text))
}

func (f *folder) shown(name string) string { return shownPath(f.root.Name(), name) }

// shownPath returns a file's path as the user would type it.
func shownPath(dir, name string) string {
	return printable(filepath.Join(dir, filepath.FromSlash(name)))
}
