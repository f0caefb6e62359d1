package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// The files may hold secrets, so only their owner may read them.
const (
	exportedFileMode   = 0o600
	exportedFolderMode = 0o700
)

type exportCommand struct {
	Dir string `arg:"" help:"The folder to write. It is made if it is missing."`
}

func (exportCommand) Help() string {
	return "Over an earlier export, it removes the files of what is gone and touches no other file. " +
		"The values, Pre Run and Post Run are written as they are stored, with any secret that they hold.\n\n" +
		examples("export fleet")
}

// exportResult is what --json prints.
type exportResult struct {
	Clusters  int      `json:"clusters"`
	ValueSets int      `json:"valueSets"`
	Written   []string `json:"written"`
	Removed   []string `json:"removed"`
	Warnings  []string `json:"warnings"`
}

func (e exportCommand) Run(c *Client) error {
	exported, err := data[api.Export](c.api.ExportFleet(c.Context)) //nolint:bodyclose // The reply's reader closes it.
	if err != nil {
		return err
	}
	result := exportResult{Clusters: exported.Clusters, ValueSets: exported.ValueSets, Warnings: exported.Warnings}
	if result.Written, result.Removed, err = writeExport(e.Dir, exported); err != nil {
		return fmt.Errorf("export to %s: %w", e.Dir, err)
	}
	c.remark("Exported %s and %s to %s: %s written, %d removed.", plaintext.Count(result.Clusters, "cluster"),
		plaintext.Count(result.ValueSets, "value set"), e.Dir, plaintext.Count(len(result.Written), "file"), len(result.Removed))
	c.remark("Values, Pre Run and Post Run may hold secrets. Read the files before you commit them.")
	for _, warning := range result.Warnings {
		c.remark("Warning: %s", warning)
	}
	return c.print(result, "")
}

// writeExport makes a folder hold an export. Whatever it refuses, it refuses before it changes a file.
func writeExport(dir string, exported api.Export) (written, removed []string, err error) {
	paths := slices.Sorted(maps.Keys(exported.Files))
	if at := slices.IndexFunc(paths, func(file string) bool { return !fleetfile.IsKnown(file) }); at >= 0 {
		return nil, nil, fmt.Errorf("this client does not know the file %q; use the console's version", paths[at])
	}
	if err := os.MkdirAll(dir, exportedFolderMode); err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = root.Close() }()
	f := folder{root}
	if _, err := f.list(); err != nil {
		return nil, nil, err
	}
	if err := f.requireRoom(paths); err != nil {
		return nil, nil, err
	}
	if removed, err = f.outdatedFiles(exported); err != nil {
		return nil, nil, err
	}
	// Removing comes first, since Prod and prod are one folder on macOS and Windows.
	for _, file := range removed {
		if err := root.Remove(file); err != nil {
			return nil, nil, err
		}
		_ = root.Remove(path.Dir(file)) // It stays unless it is empty.
	}
	written = []string{}
	for _, file := range firstFilesFirst(paths) {
		if present, err := root.ReadFile(file); err == nil && string(present) == exported.Files[file] {
			continue
		}
		if err := replaceFile(root, file, exported.Files[file]); err != nil {
			return nil, nil, err
		}
		written = append(written, file)
	}
	slices.Sort(written)
	return written, removed, nil
}

// firstFilesFirst orders the writing so that an export which is interrupted can still tell its folders.
func firstFilesFirst(paths []string) []string {
	others := slices.DeleteFunc(slices.Clone(paths), isFirstFile)
	firsts := slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !isFirstFile(file) })
	return append(firsts, others...)
}

func isFirstFile(file string) bool {
	return path.Base(file) == fleetfile.RecordFile || path.Base(file) == fleetfile.SetFile
}

// requireRoom refuses an export that would replace or remove what no export wrote.
func (f folder) requireRoom(paths []string) error {
	var problems []error
	for _, first := range paths {
		if !isFirstFile(first) {
			continue
		}
		dir := path.Dir(first)
		kind, _ := fleetfile.KindOf(path.Dir(dir))
		if info, err := f.Lstat(dir); err == nil && !info.IsDir() {
			problems = append(problems, fmt.Errorf("%s must be a folder; move it away", f.shown(dir)))
			continue
		}
		ours := f.isExported(kind, first)
		for _, name := range kind.Names {
			file := path.Join(dir, name)
			if info, err := f.Lstat(file); err == nil && info.IsDir() {
				problems = append(problems, fmt.Errorf("%s must be a file; move it away", f.shown(file)))
			} else if err == nil && !ours {
				problems = append(problems, fmt.Errorf("%s would be lost, and its folder has no %s that reads as "+
					"the console's; move it away, or export to another folder", f.shown(file), kind.Names[0]))
			}
		}
	}
	return errors.Join(problems...)
}

// outdatedFiles lists the files of an earlier export that this one does not have.
func (f folder) outdatedFiles(exported api.Export) ([]string, error) {
	outdated := []string{}
	for _, kind := range fleetfile.Kinds {
		entries, err := fs.ReadDir(f.FS(), kind.Folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			dir := path.Join(kind.Folder, entry.Name())
			first := path.Join(dir, kind.Names[0])
			_, current := exported.Files[first]
			if !entry.IsDir() || !f.isExported(kind, first) {
				continue
			}
			if !current && exported.Limited {
				return nil, fmt.Errorf("it holds %q, and this key does not see every cluster; use a folder of its own", dir)
			}
			// The first file goes last, so that an export which is interrupted can still tell the folder.
			for _, name := range slices.Backward(kind.Names) {
				file := path.Join(dir, name)
				_, wanted := exported.Files[file]
				if info, err := f.Lstat(file); err == nil && !info.IsDir() && !wanted {
					outdated = append(outdated, file)
				}
			}
		}
	}
	return outdated, nil
}

// isExported tells a folder of ours from another program's. Flux, too, keeps a folder named clusters.
func (f folder) isExported(kind fleetfile.Kind, first string) bool {
	text, err := f.text(first)
	return err == nil && fleetfile.IsKnown(first) && kind.Describes(text)
}

// replaceFile never leaves half a text, which apply would take for an edit.
func replaceFile(root *os.Root, file, text string) error {
	if err := root.MkdirAll(path.Dir(file), exportedFolderMode); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(file), ".export-"+rand.Text())
	err := root.WriteFile(temporary, []byte(text), exportedFileMode)
	if err == nil {
		err = root.Rename(temporary, file)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
