package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// quietPasses is how many times in a row Reset must find nothing to undo, since a controller may be midway through a write.
const quietPasses = 3

// bookkeeping are the prefixes of keys that the API server keeps rewriting for itself.
var bookkeeping = []string{
	"/registry/flowschemas/",
	"/registry/leases/kube-system/apiserver-",
	"/registry/masterleases/",
	"/registry/peerserverleases/",
	"/registry/prioritylevelconfigurations/",
	"/registry/ranges/serviceips",
	"/registry/servicecidrs/",
}

// Reset returns the cluster to how New left it: whatever was added is gone, built-in objects are as they were,
// and pods become Ready. The UID of kube-system stays.
//
// It edits etcd directly, so finalizers, grace periods and the slow namespace controller have no say.
// To the control plane's watches that looks like any other deletion.
func (c *Cluster) Reset(tb testing.TB) {
	tb.Helper()
	c.SetOutcome(nil)
	must(tb, "reset the cluster", func(ctx context.Context) error {
		quiet := 0
		return c.await(ctx, func(ctx context.Context) error {
			if err := errors.Join(c.undoChanges(ctx), c.customGroupsGone()); err != nil {
				quiet = 0
				return err
			}
			if quiet++; quiet < quietPasses {
				return errors.New("controllers may still be writing")
			}
			return nil
		})
	})
}

// undoChanges makes etcd match the baseline. It returns nil only if that was already so.
func (c *Cluster) undoChanges(ctx context.Context) error {
	current, err := c.store.list(ctx, false)
	if err != nil {
		return err
	}
	edits := map[string]edit{}
	for key := range current {
		if _, builtIn := c.empty.objects[key]; !builtIn {
			edits[key] = edit{Delete: &entry{Key: []byte(key)}}
		}
	}
	for key, original := range c.empty.objects {
		if current[key].Revision != original.Revision {
			edits[key] = edit{Put: &entry{Key: original.Key, Value: original.Value}}
		}
	}
	maps.DeleteFunc(edits, func(key string, _ edit) bool { return hasAnyPrefix(key, bookkeeping) })
	if len(edits) == 0 {
		return nil
	}
	revision, err := c.store.apply(ctx, slices.Collect(maps.Values(edits)))
	if err != nil {
		return err
	}
	for key, e := range edits {
		if e.Put != nil {
			c.empty.objects[key] = entry{Key: e.Put.Key, Value: e.Put.Value, Revision: revision}
		}
	}
	return fmt.Errorf("still changing: %s", slices.Sorted(maps.Keys(edits)))
}

// customGroupsGone checks that the API server has noticed the loss of the CRDs.
func (c *Cluster) customGroupsGone() error {
	groups, err := c.Client.Discovery().ServerGroups()
	if err != nil {
		return err
	}
	if len(groups.Groups) != c.empty.apiGroups {
		return fmt.Errorf("discovery lists %d API groups, not %d", len(groups.Groups), c.empty.apiGroups)
	}
	return nil
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
