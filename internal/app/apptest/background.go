package apptest

import "sync"

// RunBackground does the console's background work, such as its jobs, until the test ends.
func (c *Console) RunBackground() {
	var running sync.WaitGroup
	running.Go(func() { c.KeepUp(c.tb.Context()) })
	c.tb.Cleanup(running.Wait)
}
