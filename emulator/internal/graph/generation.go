package graph

// Generation counts the flushes. While it stays the same, so do the code that
// has been decoded and the hooks on it.
func (g *Graph) Generation() uint32 { return g.generation }
