package cluster

import (
	"bytes"
	"encoding/json"
	"maps"
	"time"
)

// Clone returns a copy whose state can be changed apart from the original's.
func (c Cluster) Clone() Cluster {
	c.Installed, c.States = maps.Clone(c.Installed), maps.Clone(c.States)
	return c
}

// SameState reports whether two states of a cluster differ in nothing but when they were seen.
func (c Cluster) SameState(other Cluster) bool { return bytes.Equal(c.timeless(), other.timeless()) }

// timeless encodes the state, since an empty list and none are the same once they are stored.
func (c Cluster) timeless() []byte {
	c = c.Clone()
	for name, state := range c.States {
		if !state.SeenAt.IsZero() {
			state.SeenAt = time.Unix(0, 0)
		}
		state.UnhealthyAt = time.Time{}
		c.States[name] = state
	}
	for name, installed := range c.Installed {
		installed.At = time.Time{}
		c.Installed[name] = installed
	}
	encoded, _ := json.Marshal([]any{c.Installed, c.States}) // They are stored as JSON.
	return encoded
}
