package syntax

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Both ends are the same binary, so the messages carry no version. A request is a header
// and the text. An answer is a header, the names that its nodes use, and the nodes.
type (
	requestHeader struct{ Language, Bytes uint32 }
	answerHeader  struct {
		Refusal          refusal
		NameBytes, Nodes uint32
	}
)

const (
	maxNameBytes = 32 << 10
	nodeBytes    = 16
)

var (
	order        = binary.LittleEndian
	errMalformed = errors.New("its message is malformed")
)

// refusal is why the child gives no tree. It is a number, so the child words no error.
type refusal uint32

const (
	tooDeep refusal = iota + 1
	tooManyNodes
	tooMuchMemory
	notConfined
	notBuiltIn
)

func (r refusal) Error() string { return r.reason().Error() }

func (r refusal) reason() error {
	switch r {
	case tooDeep:
		return fmt.Errorf("%w: %d levels of nesting", ErrLimit, MaxDepth)
	case tooManyNodes:
		return fmt.Errorf("%w: %d nodes", ErrLimit, maxNodes)
	case tooMuchMemory:
		return fmt.Errorf("%w: %d MiB of memory", ErrLimit, maxAllocated>>20)
	case notConfined:
		return fmt.Errorf("%w: it could not confine itself", ErrCrashed)
	case notBuiltIn:
		return errors.New("this build has no parsers; build it with a C compiler and CGO_ENABLED=1")
	default:
		return fmt.Errorf("%w: %w", ErrCrashed, errMalformed)
	}
}

func writeRequest(w io.Writer, file content) error {
	if err := binary.Write(w, order, requestHeader{uint32(file.language), uint32(len(file.text))}); err != nil {
		return err
	}
	_, err := io.WriteString(w, file.text)
	return err
}

func readRequest(r io.Reader) (content, error) {
	var header requestHeader
	if err := binary.Read(r, order, &header); err != nil {
		return content{}, err
	} else if !Language(header.Language).known() {
		return content{}, errMalformed
	}
	var text strings.Builder
	_, err := io.CopyN(&text, r, int64(header.Bytes))
	return content{Language(header.Language), text.String()}, err
}

func writeRefusal(w io.Writer, why refusal) error {
	return binary.Write(w, order, answerHeader{Refusal: why})
}

// writeTree leaves errors to Flush, which reports the first.
func writeTree(w *bufio.Writer, names []string, nodes []node) error {
	joined := strings.Join(names, "\x00")
	_ = binary.Write(w, order, answerHeader{NameBytes: uint32(len(joined)), Nodes: uint32(len(nodes))})
	_, _ = w.WriteString(joined)
	for _, n := range nodes {
		b := w.AvailableBuffer()
		for _, half := range [...]uint16{n.kind, n.field, n.depth, n.flags} {
			b = order.AppendUint16(b, half)
		}
		_, _ = w.Write(order.AppendUint32(order.AppendUint32(b, n.start), n.end))
	}
	return w.Flush()
}

// readTree believes nothing that it reads.
func readTree(r io.Reader, into *tree) error {
	var header answerHeader
	switch err := binary.Read(r, order, &header); {
	case err != nil:
		return err
	case header.Refusal != 0:
		return header.Refusal
	case header.NameBytes > maxNameBytes || header.Nodes == 0 || header.Nodes > maxNodes:
		return errMalformed
	}
	names := make([]byte, header.NameBytes)
	if _, err := io.ReadFull(r, names); err != nil {
		return err
	}
	into.names, into.nodes = strings.Split(string(names), "\x00"), make([]node, header.Nodes)
	b := make([]byte, nodeBytes)
	for i := range into.nodes {
		if _, err := io.ReadFull(r, b); err != nil {
			return err
		}
		into.nodes[i] = node{
			kind: order.Uint16(b), field: order.Uint16(b[2:]), depth: order.Uint16(b[4:]), flags: order.Uint16(b[6:]),
			start: order.Uint32(b[8:]), end: order.Uint32(b[12:]),
		}
	}
	return into.link()
}

// link finds where each node's descendants end, and checks that the nodes form one tree
// in which children lie in order inside their parent.
func (t *tree) link() error {
	t.nodes[0].start, t.nodes[0].end = 0, uint32(len(t.text))
	var open []*node
	for i := range t.nodes {
		n := &t.nodes[i]
		depth := int(n.depth)
		if int(max(n.kind, n.field)) >= len(t.names) || depth > min(len(open), MaxDepth) || (depth == 0) != (i == 0) || n.start > n.end {
			return errMalformed
		}
		if depth > 0 && (n.start < open[depth-1].start || n.end > open[depth-1].end) {
			return errMalformed
		}
		if depth < len(open) && n.start < open[depth].end {
			return errMalformed
		}
		for _, done := range open[depth:] {
			done.next = uint32(i)
		}
		n.next = uint32(len(t.nodes))
		open = append(open[:depth], n)
	}
	return nil
}
