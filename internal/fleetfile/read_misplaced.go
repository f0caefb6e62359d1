package fleetfile

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// refuseMisplaced refuses a top folder such as value_sets if it has a cluster or set that the real one lacks, since
// pruning would delete that. A copy or an unrelated folder is passed over. The real folders must have been read.
func (r *reader) refuseMisplaced() {
	refused := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		top, _, _ := strings.Cut(file, "/")
		if _, proper := KindOf(top); proper || refused[top] || strings.Count(file, "/") != 2 {
			continue
		}
		kind, near := MeantKind(top)
		if near && path.Base(file) == kind.Names[0] && kind.Describes(r.files[file]) && !r.hasRead(kind, file) {
			refused[top] = true
			r.refuse(Place{File: file}, StrayFile, "This %s would not be read, since it is in %q. Move it to %s, "+
				"or give that folder a name less like it.", kind.title, top, kind.Folder)
		}
	}
}

// hasRead reports whether the cluster or set that a file describes was found in its proper place.
func (r *reader) hasRead(kind Kind, file string) bool {
	aside := &reader{files: r.files, described: map[string]string{}}
	if kind.Folder == Sets.Folder {
		aside.set(path.Dir(file))
	} else {
		aside.record(file)
	}
	for id := range aside.described {
		if r.described[id] != "" {
			return true
		}
	}
	return false
}
