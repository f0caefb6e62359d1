package fleetfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// maxFindings keeps a reply short where one slip was made in every file.
const maxFindings = 1000

type reader struct {
	files     Files
	published catalog.Catalog
	findings  []Finding
	// described holds the file that describes each cluster and each set, by ID.
	described map[string]string
}

// Read returns the clusters and sets whose files are right, and every mistake in the others. The texts are given
// without a BOM and with LF for CRLF, and are not checked here.
func Read(files Files, published catalog.Catalog) (fleet Fleet, findings []Finding) {
	r := &reader{files: files, published: published, described: map[string]string{}}
	folders := r.folders()
	for _, folder := range folders[Clusters.Folder] {
		if found, ok := r.cluster(folder); ok {
			fleet.Clusters = append(fleet.Clusters, found)
		}
	}
	for _, folder := range folders[Sets.Folder] {
		if found, ok := r.set(folder); ok {
			fleet.Sets = append(fleet.Sets, found)
		}
	}
	r.refuseMisplaced()
	slices.SortStableFunc(r.findings, Finding.compare)
	return fleet, r.findings
}

func (f Finding) compare(other Finding) int {
	return cmp.Or(cmp.Compare(f.File, other.File), cmp.Compare(f.Line, other.Line), cmp.Compare(f.Column, other.Column))
}

func (r *reader) refuse(at Place, code check.Code, format string, args ...any) {
	if len(r.findings) < maxFindings {
		finding := check.Finding{Code: code, Severity: check.Error, Message: fmt.Sprintf(format, args...)}
		r.findings = append(r.findings, at.At(finding))
	}
}

// folders returns the folders to read, by top folder. It refuses each file that would be passed over.
func (r *reader) folders() map[string][]string {
	folders := map[string][]string{}
	seen := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		if IsIgnored(file) {
			continue
		}
		top, _, _ := strings.Cut(file, "/")
		kind, _ := KindOf(top)
		folder := path.Dir(file)
		switch _, described := r.files[path.Join(folder, kind.Names[0])]; {
		case !IsKnown(file):
			r.refuse(Place{File: file}, StrayFile, "This file would not be read. %s", kind.adviceFor(file))
		case !described:
			r.refuse(Place{File: file}, StrayFile, "This file would not be read, since its folder has no %s "+
				"to say which %s it is for. Add one, or remove the whole folder.", kind.Names[0], kind.title)
		case !seen[folder]:
			seen[folder], folders[top] = true, append(folders[top], folder)
		}
	}
	return folders
}

func (k Kind) adviceFor(file string) string {
	if strings.Count(file, "/") != 2 {
		return fmt.Sprintf("The files of a %s go in one folder directly under %s, as in %[2]s/NAME/%s.",
			k.title, k.Folder, k.Names[0])
	}
	if meant := k.meantName(path.Base(file)); meant != "" {
		return fmt.Sprintf("Name it %s, in just those letters, or remove it.", meant)
	}
	return fmt.Sprintf("The folder of a %s may have %s, and notes in .md files. Rename it, or move it elsewhere.",
		k.title, strings.Join(k.Names, ", "))
}

// text returns one of a folder's texts, or nil if it has no such file.
func (r *reader) text(folder string, field check.Field) *string {
	if text, found := r.files[path.Join(folder, TextFiles[field])]; found {
		return new(shell.Normalize(text))
	}
	return nil
}

// claim refuses a second folder for one cluster or set. key is where the document names it.
func (d *document) claim(kind Kind, id, key string) {
	if first, taken := d.described[id]; taken {
		d.refuseAt(d.values[key], "This is the same %s as in %s. Keep one of the two folders.", kind.title, first)
		return
	}
	d.described[id] = d.file
}
