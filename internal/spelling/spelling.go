// Package spelling says whether one name is likely to be a slip for another.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps the comparison, whose cost is the product of two lengths, cheap.
const longestName = 80

var separators = strings.NewReplacer("_", "", "-", "")

// Distance returns how far a written name is from a known one, and whether that is near enough to be a slip.
// It is 0 only for the same name, and 1 for one that differs in letter case or separators alone.
func Distance(written, known string) (distance int, near bool) {
	if written == known {
		return 0, true
	}
	if len(written) > longestName || len(known) > longestName {
		return 0, false
	}
	a, b := separators.Replace(strings.ToLower(written)), separators.Replace(strings.ToLower(known))
	edits, shorter := levenshtein.ComputeDistance(a, b), min(len(a), len(b))
	if edits == 2 && isSwap(a, b) {
		edits = 1
	}
	return 1 + edits, edits <= min((shorter+1)/3, 2) || edits == 3 && shorter >= 16
}

// isSwap reports whether two names differ only in the order of two neighbouring letters.
func isSwap(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Nearest returns the known name that a written one is most likely a slip for, or "". Of equals, the first wins.
func Nearest(written string, known []string) (nearest string) {
	least := 0
	for _, name := range known {
		if distance, near := Distance(written, name); near && (nearest == "" || distance < least) {
			nearest, least = name, distance
		}
	}
	return nearest
}
