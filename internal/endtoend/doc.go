// Package endtoend tests the built commands. It is apart from the Ginkgo suite,
// whose whole package `ginkgo -p` runs in each of its processes.
package endtoend
