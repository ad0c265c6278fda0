// Package index is what one checkout remembers of its warrants: claim states, renames and
// a log of events. The sidecars hold all else, so it can be deleted at any time.
package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"assay/internal/warrant"
	"assay/internal/warrant/recheck"
)

const (
	// Dir is the index's folder, from the top of the work tree. Its parent is shared with dorian.
	Dir       = parent + "/assay"
	parent    = ".warrant"
	stateFile = "state.json"
	version   = 1
	// maxDetail is how many characters of a checker's detail are logged.
	maxDetail = 160
)

// Repository is the checkout that an index belongs to.
type Repository interface {
	WorkDir() string
	WorkPaths(ctx context.Context) (tracked, untracked []string, err error)
}

// Index reads and writes one checkout's memory. Several processes may do so at once.
type Index struct {
	top string
	// Actor names who causes the events.
	Actor string
	// Mask hides credentials in a checker's detail before it is logged.
	Mask func(string) string
}

// State is what is remembered.
type State struct {
	Version  int                       `json:"version"`
	Warrants map[string]recheck.Memory `json:"warrants"`
	// Renamed maps old paths to today's.
	Renamed map[string]string `json:"renamed"`
}

// Open refuses an index that git tracks, since a change could have written it. It creates nothing.
func Open(ctx context.Context, repo Repository) (*Index, error) {
	tracked, _, err := repo.WorkPaths(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range tracked {
		// A submodule is tracked under its own name, and some file systems ignore case.
		if strings.EqualFold(name, parent) || hasFolderPrefix(name, Dir) {
			return nil, fmt.Errorf("git tracks %s, so the index is not trusted; remove it with `git rm -r`", name)
		}
	}
	return &Index{top: repo.WorkDir(), Mask: func(text string) string { return text }}, nil
}

func hasFolderPrefix(name, folder string) bool {
	parts := strings.SplitN(name, "/", 3)
	return len(parts) > 1 && strings.EqualFold(parts[0]+"/"+parts[1], folder)
}

// State reads what is remembered, which at first is nothing.
func (x *Index) State() (State, error) {
	f, err := openFolder(x.top, false)
	if errors.Is(err, fs.ErrNotExist) {
		return decodeState(nil, err)
	} else if err != nil {
		return State{}, err
	}
	defer f.Close()
	return decodeState(f.read(stateFile))
}

func decodeState(content []byte, err error) (State, error) {
	var state State
	if errors.Is(err, fs.ErrNotExist) {
		state.Version = version
	} else if err != nil {
		return State{}, err
	} else if err := json.Unmarshal(content, &state); err != nil {
		return State{}, damaged(stateFile, err)
	}
	if state.Version != version {
		return State{}, otherVersion(stateFile, state.Version)
	}
	if state.Warrants == nil {
		state.Warrants = map[string]recheck.Memory{}
	}
	return state, nil
}

// update changes the state and logs the events that say how, under the lock.
func (x *Index) update(change func(*State) []Event) error {
	f, err := openFolder(x.top, true)
	if err != nil {
		return err
	}
	defer f.Close()
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()

	state, err := decodeState(f.read(stateFile))
	if err != nil {
		return err
	}
	// The log goes first, so that a crash leaves no change of state unexplained.
	if err := x.log(f, change(&state)); err != nil {
		return err
	}
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return f.replace(stateFile, content)
}

// Sealed records that every claim of a warrant has just passed.
func (x *Index) Sealed(w *warrant.Warrant) error {
	return x.update(func(state *State) []Event {
		state.Warrants[w.ID] = recheck.Memory{Sealed: true}
		return []Event{{WarrantID: w.ID, Kind: "sealed"}}
	})
}

// Keep forgets the states of all other warrants.
func (x *Index) Keep(ids map[string]bool) error {
	return x.update(func(state *State) []Event {
		maps.DeleteFunc(state.Warrants, func(id string, _ recheck.Memory) bool { return !ids[id] })
		return nil
	})
}

// Record adds a run's results, and the renames among its changes.
func (x *Index) Record(result recheck.Result, changes []recheck.Change) error {
	if len(result.Claims) == 0 && len(recheck.Follow(nil, changes)) == 0 {
		return nil
	}
	return x.update(func(state *State) (events []Event) {
		state.Renamed = recheck.Follow(state.Renamed, changes)
		newlyBroken := map[string][]string{}
		for _, claim := range result.Claims {
			if claim.WarrantID == "" || claim.State == recheck.Retired {
				continue
			}
			events = append(events, Event{WarrantID: claim.WarrantID, ClaimID: claim.ID, Kind: "claim.stale", Cause: &Cause{Changed: append([]string{}, claim.Cause...)}})
			if !state.remember(claim) {
				continue
			}
			events = append(events, Event{WarrantID: claim.WarrantID, ClaimID: claim.ID, Kind: kind("claim.", claim.State), Cause: &Cause{Detail: new(fmt.Sprintf("%.*s", maxDetail, x.Mask(claim.Detail)))}})
			if claim.State == recheck.Broken {
				newlyBroken[claim.WarrantID] = append(newlyBroken[claim.WarrantID], claim.ID)
			}
		}
		for _, fold := range result.Folds {
			if fold.From != fold.To {
				events = append(events, Event{WarrantID: fold.WarrantID, Kind: kind("fold.", fold.To), Cause: &Cause{From: fold.From.String(), To: fold.To.String()}})
			}
		}
		for _, recall := range result.Recalls {
			events = append(events, Event{WarrantID: recall.WarrantID, Kind: "recalled", Cause: &Cause{Via: recall.Via, ClaimIDs: newlyBroken[recall.Via], Depth: recall.Depth}})
		}
		return events
	})
}

func kind(prefix string, state fmt.Stringer) string { return prefix + strings.ToLower(state.String()) }

// remember stores a claim's state, and reports whether that is news. An acceptance is for
// one commit, so it clears nothing.
func (s *State) remember(claim recheck.Claim) (changed bool) {
	memory := s.Warrants[claim.WarrantID]
	memory.Rechecked = true
	was, failed := memory.Claims[claim.ID]
	switch {
	case claim.State == recheck.Accepted:
		return true
	case claim.State.Failing():
		if memory.Claims == nil {
			memory.Claims = map[string]recheck.State{}
		}
		memory.Claims[claim.ID], changed = claim.State, !failed || was != claim.State
	default:
		delete(memory.Claims, claim.ID)
		changed = failed
	}
	s.Warrants[claim.WarrantID] = memory
	return changed
}
