// Package e2e holds the tests and benchmarks of the built binary, against real git
// and fake services on loopback.
package e2e
