// Package memo remembers what a function made of a text, for work that many clusters repeat.
package memo

import (
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryBytes is counted for each text, so that many short ones are bounded too.
const entryBytes = 256

// Cache holds the results for the texts that were used last. It is safe for concurrent use.
// The whole text is the key, so a caller only ever gets what it would have made itself.
type Cache[V any] struct {
	mutex   sync.Mutex
	results *simplelru.LRU[string, V]
	free    int
	size    int
}

// New returns a cache whose texts come to at most size bytes. A result must be in proportion to its text.
func New[V any](size int) *Cache[V] {
	c := &Cache[V]{free: size, size: size}
	// It fails only for a size of zero.
	c.results, _ = simplelru.NewLRU(math.MaxInt, func(text string, _ V) { c.free += cost(text) })
	return c
}

func cost(text string) int { return len(text) + entryBytes }

// Get returns the result for a text, from compute if it is not known. Results are shared, and must not be changed.
func (c *Cache[V]) Get(text string, compute func(text string) V) V {
	c.mutex.Lock()
	result, known := c.results.Get(text)
	c.mutex.Unlock()
	if known {
		return result
	}
	// The text may be a small part of a large one, which must not be kept alive.
	text = strings.Clone(text)
	result = compute(text)
	c.add(text, result)
	return result
}

func (c *Cache[V]) add(text string, result V) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cost(text) > c.size || c.results.Contains(text) {
		return
	}
	c.results.Add(text, result)
	for c.free -= cost(text); c.free < 0; {
		c.results.RemoveOldest()
	}
}
