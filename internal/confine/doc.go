// Package confine is for a copy of this program that reads hostile bytes in a process of its own.
package confine
