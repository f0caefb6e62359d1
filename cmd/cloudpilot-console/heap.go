package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is how much a small heap may grow between two collections.
	headroom = 40 << 20
	// smallestHeap is the runtime's own floor, which it scales with the percentage.
	smallestHeap = 4 << 20
)

// paceCollector collects a small heap less often, which would otherwise take a tenth of a busy server's time.
// A higher fixed GOGC would also multiply the large heap of a publish, so the percentage is set after each collection.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*headroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
