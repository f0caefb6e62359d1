// Package fleetfile writes records, settings and value sets as the files of a folder, and reads them back.
// It does no I/O.
package fleetfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

// Files holds the text of each file, by its path from the top of the folder. Paths have forward slashes.
type Files map[string]string

// The limits of one folder. They hold for an export too, so that what is exported can be applied.
const (
	MaxClusters  = 10_000
	MaxFiles     = 100_000
	MaxFileBytes = 2 << 20
	MaxBytes     = 32 << 20
)

// CheckLimits refuses files that are too many or too large.
func (f Files) CheckLimits() error {
	size, clusters := 0, 0
	for name, text := range f {
		if len(text) > MaxFileBytes {
			return refusal.TooLarge.Errorf("%.200q is over the limit of %d MiB.", name, MaxFileBytes>>20)
		}
		if size += len(name) + len(text); path.Base(name) == RecordFile {
			clusters++
		}
	}
	if len(f) > MaxFiles || size > MaxBytes || clusters > MaxClusters {
		return ErrTooLarge
	}
	return nil
}

// ErrTooLarge is the refusal of a fleet that is past the limits.
var ErrTooLarge = refusal.TooLarge.Errorf("A folder can hold up to %d clusters, in %d files and %d MiB. "+
	"This fleet is larger.", MaxClusters, MaxFiles, MaxBytes>>20)

// The files that are not texts.
const (
	RecordFile   = "cluster.yaml"
	SettingsFile = "settings.yaml"
	OverlaysFile = "node-overlays.yaml"
	SetFile      = "set.yaml"
)

// TextFiles names the file of each text.
var TextFiles = map[check.Field]string{
	check.NAValues: "na-values.yaml", check.WAValues: "wa-values.yaml",
	check.PreRun: "pre-run.sh", check.PostRun: "post-run.sh",
}

// Kind is one of the two top folders. Each cluster or value set has a folder in it.
type Kind struct {
	Folder string
	// Names are the files that such a folder may have. The first says which cluster or set it is.
	Names []string
	title string
	// marks are the keys by which that first file is told from another program's.
	marks []string
}

// The two kinds.
var (
	Clusters = Kind{
		Folder: "clusters", title: "cluster", marks: []string{"clusterName", "cloudProvider"},
		Names: []string{
			RecordFile, SettingsFile, TextFiles[check.NAValues], TextFiles[check.WAValues],
			TextFiles[check.PreRun], TextFiles[check.PostRun], OverlaysFile,
		},
	}
	Sets = Kind{
		Folder: "value-sets", title: "value set", marks: []string{"name", "selector"},
		Names: []string{SetFile, TextFiles[check.NAValues], TextFiles[check.WAValues]},
	}
	Kinds = []Kind{Clusters, Sets}
)

// Describes reports whether the text of a folder's first file is that of a cluster or set of the console.
func (k Kind) Describes(text string) bool {
	if len(text) > maxDocumentBytes {
		return false
	}
	roots, _ := parseAll([]string{shell.Normalize(text)})
	return len(roots) > 0 && !slices.ContainsFunc(k.marks, func(mark string) bool {
		key, _ := child(roots[0], mark)
		return key == nil
	})
}

// IsKnown reports whether a path is one that Write could give, and so one whose text Read needs.
func IsKnown(file string) bool {
	parts := strings.Split(file, "/")
	return len(parts) == 3 && !IsIgnored(file) && slices.ContainsFunc(Kinds, func(kind Kind) bool {
		return parts[0] == kind.Folder && parts[1] != "" && slices.Contains(kind.Names, parts[2])
	})
}

// KindOf returns the kind whose top folder has just this name.
func KindOf(top string) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.Folder == top {
			return kind, true
		}
	}
	return Kind{}, false
}

// MeantKind returns the kind whose top folder a name is, or is a slip for.
func MeantKind(top string) (Kind, bool) {
	if strings.HasPrefix(top, ".") {
		return Kind{}, false
	}
	return KindOf(spelling.Nearest(top, []string{Clusters.Folder, Sets.Folder}))
}

var companion = regexp.MustCompile(`(?i)^(readme.*|.*\.md|notes(\.txt)?|(code)?owners|thumbs\.db|desktop\.ini)$`)

// IsIgnored reports whether a file plainly is not meant for the console. Read refuses any other that it does not
// know, since passing over a misnamed file would erase the text that it holds.
func IsIgnored(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	_, inside := KindOf(top)
	return !inside || strings.Contains(file, "/.") || companion.MatchString(path.Base(file))
}

// meantName returns the file that a name is probably a slip for, or "".
func (k Kind) meantName(name string) string {
	stems := make([]string, len(k.Names))
	for i, known := range k.Names {
		stems[i], _, _ = strings.Cut(known, ".")
	}
	stem, _, _ := strings.Cut(name, ".")
	if at := slices.Index(stems, spelling.Nearest(stem, stems)); at >= 0 {
		return k.Names[at]
	}
	return ""
}
