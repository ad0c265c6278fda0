package server

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func isEmpty(b *bodies) bool { return b.starts.TryAcquire(poolBytes) && b.rests.TryAcquire(poolBytes) }

func TestABodyIsReadWholeAndItsRoomIsGivenBack(t *testing.T) {
	random, content := rand.New(rand.NewPCG(1, 2)), make([]byte, maxBodyBytes+1)
	for i := 0; i < len(content); i += 97 {
		content[i] = byte(random.Uint32())
	}
	sizes := []int{0, 1, firstBodyBytes, usualBodyBytes - 1, usualBodyBytes, maxBodyBytes, maxBodyBytes + 1}
	for range 30 {
		sizes = append(sizes, random.IntN(1<<random.IntN(21)))
	}
	for _, size := range sizes {
		for _, declared := range []int64{int64(size), -1} {
			b, from := newBodies(), io.Reader(bytes.NewReader(content[:size]))
			if size%2 == 1 {
				from = iotest.DataErrReader(from)
			}
			body, release, err := b.read(from, declared)
			if size > maxBodyBytes && !errors.Is(err, errTooLarge) || size <= maxBodyBytes && (err != nil || !bytes.Equal(body, content[:size])) {
				t.Errorf("%d bytes, declared as %d, gave %d and %v", size, declared, len(body), err)
			}
			if release(); !isEmpty(b) {
				t.Errorf("%d bytes, declared as %d, left room taken", size, declared)
			}
		}
	}
}

func TestHugeBodiesShareABoundAndLeaveRoomForUsualOnes(t *testing.T) {
	b, huge := newBodies(), make([]byte, 8<<20)
	for range 100 {
		if _, _, err := b.read(iotest.ErrReader(io.ErrUnexpectedEOF), maxBodyBytes); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("bodies that were only promised gave %v", err)
		}
	}
	held := 0
	for range 20 {
		body, _, err := b.read(bytes.NewReader(huge), int64(len(huge)))
		if held += len(body); err != nil && !errors.Is(err, errNoRoom) {
			t.Fatal(err)
		}
	}
	if held != poolBytes {
		t.Errorf("%d bytes are held", held)
	}
	if _, _, err := b.read(bytes.NewReader(huge[:200<<10]), -1); err != nil {
		t.Errorf("a usual body gave %v", err)
	}
}
