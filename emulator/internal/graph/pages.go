package graph

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
)

const halfwordsPerPage = shared.PageSize / 2

// A codePage indexes what the graph knows about one page of addresses. Each halfword has a list of
// instructions, one for each IT state that it was decoded under, and a list of heads, one for each context.
type codePage struct {
	instrs [halfwordsPerPage]*Instr
	heads  [halfwordsPerPage]uint32 // one more than an index of Graph.heads, or 0
}

// A headLink is an entry of a halfword's list of heads.
type headLink struct {
	context uint32
	node    shared.NodeID
	next    uint32
}

// page returns the page of an address, and the address's index in it.
func (g *Graph) page(addr uint32) (p *codePage, index uint32) {
	number := addr >> shared.PageBits
	if g.lastPage == nil || g.lastPageNumber != number {
		if g.pages[number] == nil {
			g.pages[number] = new(codePage)
		}
		g.lastPage, g.lastPageNumber = g.pages[number], number
	}
	return g.lastPage, addr % shared.PageSize / 2
}

// head returns the first node of a position, which it adds if it is new.
func (g *Graph) head(pos shared.Position) shared.NodeID {
	pos.Addr &^= 1
	p, index := g.page(pos.Addr)
	for next := p.heads[index]; next != 0; {
		link := g.heads.at(next - 1)
		if link.context == pos.Context {
			return link.node
		}
		next = link.next
	}
	id := g.add(shared.Node{Position: pos})
	*g.heads.add() = headLink{pos.Context, id, p.heads[index]}
	p.heads[index] = g.heads.length
	if g.heads.length > 2*g.mem.SlotMask {
		g.mem.GrowSlots()
	}
	return id
}

// Positions returns how many positions the graph has come across since it was last flushed.
func (g *Graph) Positions() uint32 { return g.heads.length }

// decoded returns the instruction at a site, or nil if it has not been decoded.
func (g *Graph) decoded(at site) *Instr {
	p, index := g.page(at.addr)
	in := p.instrs[index]
	for in != nil && in.IT != at.it {
		in = in.underOtherIT
	}
	return in
}

func (g *Graph) remember(in *Instr) {
	p, index := g.page(in.Addr)
	in.underOtherIT, p.instrs[index] = p.instrs[index], in
}

// lookAhead is how many halfwords, from an instruction's own first one, can affect what the graph makes
// of it. The most is for an IT, whose whole block is looked at.
const lookAhead = 1 + 4*2

// Forget drops what the graph knows of the code in the page at addr, which has changed. The heads in
// that page stay, as positions that have not been seen yet, so the rest of the graph still leads to them.
//
// Code that runs on into the page is forgotten too, as far back as the engine may have read in one go.
// When that code is decoded again, so is what follows it, and the next change is noticed.
func (g *Graph) Forget(addr uint32) {
	g.generation++
	g.forgetPage(addr)
	first := (addr - 1) &^ (max(g.machine.ReadAhead(), shared.PageSize) - 1)
	for addr != first {
		addr -= shared.PageSize
		p := g.pages[addr>>shared.PageBits]
		if p == nil || !slices.ContainsFunc(p.instrs[halfwordsPerPage-lookAhead:], func(in *Instr) bool { return in != nil }) {
			return
		}
		g.forgetPage(addr)
	}
}

func (g *Graph) forgetPage(addr uint32) {
	p := g.pages[addr>>shared.PageBits]
	if p == nil {
		return
	}
	for index, in := range p.instrs {
		for ; in != nil; in = in.underOtherIT {
			g.forgotten++
		}
		for next := p.heads[index]; next != 0; {
			link := g.heads.at(next - 1)
			g.forgotten++
			if g.Counting() {
				g.collectNode(link.node)
			}
			g.mem.Nodes[link.node] = shared.Node{Position: g.mem.Nodes[link.node].Position}
			*g.note(link.node) = note{}
			next = link.next
		}
	}
	clear(p.instrs[:])
	g.machine.Forgot(addr)
}
