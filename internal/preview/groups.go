package preview

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// ClusterName identifies a cluster in a report.
type ClusterName struct {
	ID   uuid.UUID
	Name string
}

// Clusters are those that share a finding or a change.
type Clusters struct {
	// Named holds them by name, or as many as a group names. Count counts them all.
	Named []ClusterName
	Count int
}

// String names the first few.
func (c Clusters) String() string {
	const few = 5
	var names []string
	for _, named := range c.Named[:min(len(c.Named), few)] {
		names = append(names, named.Name)
	}
	return plaintext.Some(names, few, c.Count)
}

func (n ClusterName) compare(other ClusterName) int {
	return cmp.Or(strings.Compare(n.Name, other.Name), bytes.Compare(n.ID[:], other.ID[:]))
}

// Add counts a cluster, and names it if it is among the first by name. It reports whether it is the very first.
// The zero name is no cluster, and comes after any.
func (c *Clusters) Add(of ClusterName, maxNamed int) (isFirst bool) {
	if of.ID == uuid.Nil {
		return c.Count == 0
	}
	at, found := slices.BinarySearchFunc(c.Named, of, ClusterName.compare)
	if found {
		return false
	}
	c.Count++
	if at < maxNamed {
		c.Named = slices.Insert(c.Named[:min(len(c.Named), maxNamed-1)], at, of)
	}
	return at == 0
}

func (c Clusters) clone() Clusters { return Clusters{slices.Clone(c.Named), c.Count} }

// maxGroups is how many findings a report has, and how many paths.
const maxGroups = 500

// firstGroups keeps the groups whose keys sort first, so what it keeps does not depend on the order of adding.
type firstGroups[K interface{ Compare(K) int }, G any] struct {
	kept []*keyedGroup[K, G]
	// omitted counts what was added to the others.
	omitted int
}

type keyedGroup[K, G any] struct {
	key   K
	group G
	added int
}

// add returns the group of a key, or nil if it is left out.
func (f *firstGroups[K, G]) add(key K) *G {
	at, found := slices.BinarySearchFunc(f.kept, key, func(kept *keyedGroup[K, G], key K) int {
		return kept.key.Compare(key)
	})
	if at == maxGroups {
		f.omitted++
		return nil
	}
	if !found {
		f.kept = slices.Insert(f.kept, at, &keyedGroup[K, G]{key: key})
	}
	if len(f.kept) > maxGroups {
		f.kept, f.omitted = f.kept[:maxGroups], f.omitted+f.kept[maxGroups].added
	}
	f.kept[at].added++
	return &f.kept[at].group
}
