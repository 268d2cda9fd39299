package serve

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector has the garbage collector leave less slack once the heap is
// large. Open connections are then most of it, and by default would cost twice
// their size; a small heap keeps the default, which is faster. It looks again
// after each collection, and is told the GOGC percentage in force.
func paceCollector(percent int) {
	const largeHeap, usual, tight = 16 << 20, 100, 25
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	wanted := usual
	if live[0].Value.Uint64() > largeHeap {
		wanted = tight
	}
	if wanted != percent {
		debug.SetGCPercent(wanted)
	}
	runtime.AddCleanup(new(*byte), paceCollector, wanted)
}
