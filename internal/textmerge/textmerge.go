// Package textmerge merges two edits of a text, line by line.
//
// The diffs are go-udiff's. Its own Merge is not used: it lets one of two overlapping edits win, and does not say where
// a conflict is. Unlike diff3, this merges edits of neighbouring lines, since a person reviews the result.
package textmerge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// The lines around the two versions of a conflict. Each has a word, since a bare ======= may be a heading's underline.
const (
	TheirsMarker = "<<<<<<< theirs"
	YoursMarker  = "======= yours"
	EndMarker    = ">>>>>>> end"
)

// edit replaces whole lines of the base.
type edit struct {
	udiff.Edit
	yours bool
}

// Merge applies both edits of base. Where they change the same lines differently, the result has both versions
// between markers, and conflicts counts those places. Lines that both add at one place are all kept, theirs first
// unless that would indent yours under one of them.
func Merge(base, theirs, yours string) (merged string, conflicts int) {
	switch {
	case theirs == base || theirs == yours:
		return yours, 0
	case yours == base:
		return theirs, 0
	}
	// A last line without its newline would differ from the same line with another after it.
	open := isOpen(theirs)
	if isOpen(yours) != isOpen(base) {
		open = isOpen(yours)
	}
	base, theirs, yours = closed(base), closed(theirs), closed(yours)

	var result strings.Builder
	done := 0
	for _, group := range overlapping(base, editsOf(base, theirs, yours)) {
		start, end := span(group)
		lines, ok := combine(base[start:end], apply(base, group, false), apply(base, group, true))
		if !ok {
			conflicts++
		}
		result.WriteString(base[done:start] + lines)
		done = end
	}
	if merged = result.String() + base[done:]; open {
		merged = strings.TrimSuffix(merged, "\n")
	}
	return merged, conflicts
}

// FirstMarker returns the number of the first line that is a conflict's marker, or 0.
// A line that the stored text has too is the user's own.
func FirstMarker(text, stored string) int {
	own := strings.Split(stored, "\n")
	return 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool {
		return (line == TheirsMarker || line == YoursMarker || line == EndMarker) && !slices.Contains(own, line)
	})
}

func isOpen(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }

func closed(text string) string {
	if isOpen(text) {
		return text + "\n"
	}
	return text
}

// editsOf returns the edits of both, in the order of the base.
func editsOf(base, theirs, yours string) (edits []edit) {
	for _, found := range udiff.Lines(base, theirs) {
		edits = append(edits, edit{found, false})
	}
	for _, found := range udiff.Lines(base, yours) {
		edits = append(edits, edit{found, true})
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return edits
}

// overlapping groups the edits that share a line of the base, that add lines at the same place, or of which one
// would become the parent of the next.
func overlapping(base string, edits []edit) (groups [][]edit) {
	end := -1
	for i, next := range edits {
		addsToo := next.End == end && next.Start == end && isInsertion(groups[len(groups)-1])
		if next.Start < end || addsToo || next.Start == end && adopts(base, edits[i-1], next) {
			groups[len(groups)-1] = append(groups[len(groups)-1], next)
		} else {
			groups = append(groups, []edit{next})
		}
		end = max(end, next.End)
	}
	return groups
}

// adopts reports whether an edit leaves the block that it is in, while the other side's next edit goes on with it.
func adopts(base string, first, next edit) bool {
	return first.yours != next.yours && first.Start < first.End &&
		!canFollow(first.New, base[first.Start:first.End]) && !canFollow(first.New, next.New)
}

func isInsertion(group []edit) bool {
	start, end := span(group)
	return start == end
}

// span returns the part of the base that a group replaces.
func span(group []edit) (start, end int) {
	return group[0].Start, slices.MaxFunc(group, func(a, b edit) int { return a.End - b.End }).End
}

// apply returns what one side has made of a group's span.
func apply(base string, group []edit, yours bool) string {
	var lines strings.Builder
	done, end := span(group)
	for _, next := range group {
		if next.yours == yours {
			lines.WriteString(base[done:next.Start] + next.New)
			done = next.End
		}
	}
	return lines.String() + base[done:end]
}

// combine settles one span, or marks it as a conflict.
func combine(base, theirs, yours string) (lines string, ok bool) {
	switch {
	case theirs == base || theirs == yours:
		return yours, true
	case yours == base:
		return theirs, true
	case base != "":
	// One addition goes on from the other when someone edits again a form that they have saved.
	case strings.HasPrefix(yours, theirs):
		return yours, true
	case strings.HasPrefix(theirs, yours):
		return theirs, true
	case canFollow(theirs, yours):
		return theirs + yours, true
	case canFollow(yours, theirs):
		return yours + theirs, true
	}
	return TheirsMarker + "\n" + theirs + YoursMarker + "\n" + yours + EndMarker + "\n", false
}

// canFollow reports whether second keeps its parent when first is put before it: no line of first is less deep.
func canFollow(first, second string) bool {
	above, below := depths(first), depths(second)
	return len(above) == 0 || len(below) == 0 || slices.Min(above) >= below[0]
}

// depths ranks the lines by their indentation, without blank lines and comments.
// An entry of a YAML list is deeper than a key in the same column, which may be its parent.
func depths(text string) (found []int) {
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		switch depth := 2 * (len(line) - len(content)); {
		case content == "\n" || strings.HasPrefix(content, "#"):
		case content == "-\n" || strings.HasPrefix(content, "- "):
			found = append(found, depth+1)
		default:
			found = append(found, depth)
		}
	}
	return found
}
