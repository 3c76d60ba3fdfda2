package emulator

// A Span is RAM at consecutive addresses.
type Span struct {
	Base  uint32
	Bytes []byte
}

// RAM returns all of the machine's RAM in place, until Close. Memories that the
// board lists one after the other are joined where they touch, since a static
// may lie across both. Watches and decoded code do not see writes made here.
func (m *Machine) RAM() []Span {
	var spans []Span
	var offsets []uint32
windows:
	for _, w := range m.mem.Windows() {
		if w.Flash {
			continue
		}
		for i := range spans {
			if s, n := &spans[i], uint32(len(spans[i].Bytes)); s.Base+n == w.Base && offsets[i]+n == w.Offset {
				s.Bytes = m.mem.Guest[offsets[i] : int(w.Offset)+len(w.Bytes)]
				continue windows
			}
		}
		spans, offsets = append(spans, Span{w.Base, w.Bytes}), append(offsets, w.Offset)
	}
	return spans
}
