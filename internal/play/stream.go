package play

import (
	"bytes"
	"slices"
	"time"
)

// memory is how many bytes a stream keeps for messages and for matching lines.
const memory = 4096

// A stream is what the firmware has sent one way: its output, a serial port, or
// a device's bus. It keeps only its end.
type stream struct {
	now func() time.Duration

	tail  []byte
	keep  int           // the least that tail holds
	total int           // the bytes so far
	last  time.Duration // when the last one came

	// cuts are the totals at which the recent transactions began. No match lies across one.
	cuts []int

	// A watch is told of each byte, until it returns true.
	watches []*watch
}

type watch struct {
	found func() bool
	tell  func()
}

func (p *Player) newStream() *stream { return &stream{now: p.m.Now, keep: memory} }

func (s *stream) add(b byte) {
	if len(s.tail) >= 2*s.keep {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-s.keep:]...)
	}
	s.tail = append(s.tail, b)
	s.total++
	s.last = s.now()
	// A watch that is added on the way starts with the next byte.
	for _, w := range s.watches {
		if w.found() {
			s.watches = slices.DeleteFunc(slices.Clone(s.watches), func(other *watch) bool { return other == w })
			w.tell()
		}
	}
}

// cut begins a transaction.
func (s *stream) cut() {
	const kept = 8
	if n := len(s.cuts); n == 0 || s.cuts[n-1] != s.total {
		s.cuts = append(s.cuts[:copy(s.cuts, s.cuts[max(n-kept, 0):])], s.total)
	}
}

// since returns what is kept of the bytes from a total on.
func (s *stream) since(total int) []byte { return s.tail[max(len(s.tail)-(s.total-total), 0):] }

// endsWith reports whether want has just come, all of it from a total on.
func (s *stream) endsWith(want []byte, from int) bool {
	if n := len(s.cuts); n > 0 {
		from = max(from, s.cuts[n-1])
	}
	return bytes.HasSuffix(s.since(from), want)
}

// transactions returns the recent ones, from a total on.
func (s *stream) transactions(from int) [][]byte {
	var list [][]byte
	rest := s.since(from)
	for _, cut := range slices.Backward(s.cuts) {
		if start := max(len(s.since(from))-len(s.since(cut)), 0); start < len(rest) {
			list = append(list, rest[start:])
			rest = rest[:start]
		}
	}
	if len(s.cuts) == 0 && len(rest) > 0 {
		list = append(list, rest)
	}
	slices.Reverse(list)
	return list
}
