//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process can end at any moment, so here a file of /proc that cannot be read is empty.
func readProc(format string, args ...any) string {
	content, _ := os.ReadFile("/proc/" + fmt.Sprintf(format, args...))
	return string(content)
}

func numbers(words []string) (list []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			list = append(list, n)
		}
	}
	return list
}

// statusField returns the number on one line of a status file, or 0.
func statusField(status, name string) int {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return append(numbers(strings.Fields(line)), 0)[0]
}

func family(pid int) (threads, children []int) {
	folder, err := os.Open(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		return nil, nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	threads = numbers(names)
	for _, thread := range threads {
		children = append(children, numbers(strings.Fields(readProc("%d/task/%d/children", pid, thread)))...)
	}
	return threads, children
}

// descendants yields each process below this one, with its threads.
func descendants() iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		for _, queue := family(os.Getpid()); len(queue) > 0; queue = queue[1:] {
			threads, children := family(queue[0])
			if !yield(queue[0], threads) {
				return
			}
			queue = append(queue, children...)
		}
	}
}

// passedLimit measures the whole tree. Resource limits could not: they bind one process
// at a time or spare root, and a command that meets one looks like one that failed.
func passedLimit(limits Limits) LimitError {
	count, memory := 0, int64(0)
	for pid, threads := range descendants() {
		if count += len(threads); count > limits.Processes {
			return ErrProcesses
		}
		if memory += memoryOf(pid, threads); memory > limits.MemoryBytes {
			return ErrMemory
		}
	}
	return ""
}

func memoryOf(pid int, threads []int) int64 {
	// A first thread that has exited shows no memory, though the others live.
	for _, thread := range threads {
		if status := readProc("%d/task/%d/status", pid, thread); strings.Contains(status, "\nVmRSS:") {
			return int64(statusField(status, "RssAnon")+statusField(status, "RssShmem")+statusField(status, "VmSwap")) << 10
		}
	}
	return 0
}

// endDescendants kills children until none is left; theirs become this process's in
// turn. Nothing else reaps, so no id that it signals can have passed to a stranger.
func endDescendants() {
	for {
		_, children := family(os.Getpid())
		for _, child := range children {
			// A whole group dies at once, however fast it forks. The launcher's own
			// session keeps every group within the sandbox.
			if group, err := unix.Getpgid(child); err == nil && group > 1 && group != unix.Getpgrp() {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
			_ = unix.Kill(child, unix.SIGKILL)
		}
		for {
			pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
			if errors.Is(err, unix.ECHILD) {
				return
			} else if pid <= 0 {
				break
			}
		}
		time.Sleep(100 * time.Microsecond)
	}
}
