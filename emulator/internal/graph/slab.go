package graph

// slabSize is the number of items in one block of a slab.
const slabSize = 1 << 9

// A slab is a list whose items never move. It allocates them in blocks, so a large program
// costs the garbage collector few objects, and nothing is copied as the list grows.
type slab[T any] struct {
	blocks []*[slabSize]T
	length uint32
}

// add appends a zero item and returns it.
func (s *slab[T]) add() *T {
	if s.length%slabSize == 0 {
		s.blocks = append(s.blocks, new([slabSize]T))
	}
	s.length++
	return s.at(s.length - 1)
}

func (s *slab[T]) at(index uint32) *T { return &s.blocks[index/slabSize][index%slabSize] }
