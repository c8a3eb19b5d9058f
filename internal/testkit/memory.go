package testkit

import "runtime"

// Allocated returns the bytes that the process allocates during a call, whether or not it keeps them.
func Allocated(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
