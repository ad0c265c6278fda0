package queue

import (
	"strconv"
	"strings"

	"assay/internal/config"
)

// lane names one of River's queues. On a pull request, the lane whose name sorts first goes first.
type lane string

const (
	members   lane = "members"
	strangers lane = "strangers"
)

// River's priorities, first to last. An interrupted job's check shows as running while it waits.
const (
	interrupted = 1 + iota
	quietRepo
	busyRepo
	floodedRepo
)

// manyRounds of work for every worker make a flood.
const manyRounds = 8

func (q *Queue) priority(l lane, unfinished int) int {
	switch rounds := unfinished / q.workersOf(l); {
	case rounds == 0:
		return quietRepo
	case rounds < manyRounds:
		return busyRepo
	}
	return floodedRepo
}

func (q *Queue) workersOf(l lane) int {
	if l == strangers {
		return max(1, q.opts.Workers/4)
	}
	return q.opts.Workers
}

func (d Delivery) lane() lane {
	if d.Member {
		return members
	}
	return strangers
}

// StoredName is the repository's name as the ledger, the history and the record have it.
func (d Delivery) StoredName() string { return config.ForgeName(d.Forge).Qualify(d.Event.Repo) }

func (d Delivery) repo() string { return d.Forge + ":" + strings.ToLower(d.Event.Repo) }

// pull names what only one job may work on at a time: a pull request, or else a commit.
func (d Delivery) pull() string {
	if d.Event.Number == 0 {
		return d.repo() + "@" + d.Event.Head
	}
	return d.repo() + "#" + strconv.Itoa(d.Event.Number)
}
