package server

import (
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBodyBytes is the most that GitHub sends.
	maxBodyBytes = 25 << 20
	// usualBodyBytes fits nearly every delivery.
	usualBodyBytes = 256 << 10
	firstBodyBytes = 4 << 10
	poolBytes      = 64 << 20
)

var (
	errTooLarge = errors.New("the body is over 25 MB")
	errNoRoom   = errors.New("too many bodies are arriving at once; deliver this again")
)

// bodies bounds the memory that requests hold together. The start of each body is
// counted apart from the rest, so that a few huge ones cannot shut the usual ones out.
type bodies struct{ starts, rests *semaphore.Weighted }

func newBodies() *bodies {
	return &bodies{semaphore.NewWeighted(poolBytes), semaphore.NewWeighted(poolBytes)}
}

// read takes room as bytes arrive, since promising them costs a sender nothing. declared
// is negative if it is not known. release must be called, also after an error.
func (b *bodies) read(from io.Reader, declared int64) (body []byte, release func(), err error) {
	var starts, rests int64
	release = func() {
		b.starts.Release(starts)
		b.rests.Release(rests)
	}
	if declared > maxBodyBytes {
		return nil, release, errTooLarge
	} else if declared < 0 {
		declared = maxBodyBytes
	}
	for {
		if held := starts + rests; int64(len(body)) == held {
			if held > declared {
				return nil, release, errTooLarge
			}
			size := min(max(2*held, firstBodyBytes), declared+1)
			pool, share := b.starts, &starts
			if size > usualBodyBytes {
				pool, share = b.rests, &rests
			}
			if !pool.TryAcquire(size - held) {
				return nil, release, errNoRoom
			}
			*share += size - held
			body = append(make([]byte, 0, size), body...)
		}
		n, err := from.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case errors.Is(err, io.EOF) && len(body) <= maxBodyBytes:
			return body, release, nil
		case err != nil && !errors.Is(err, io.EOF):
			return nil, release, err
		}
	}
}
