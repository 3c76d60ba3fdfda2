package hot

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// A translation is a block that has been translated, or that the present batch is about to translate.
type translation struct {
	key
	code  Code        // 0 until it has been emitted
	label label.Label // of its start, within its own batch

	// next is the number of another translation from the same node, or 0.
	next uint32

	// enteredFrom is the page that holds all code which jumps straight to the block, or one of the two constants.
	enteredFrom uint32
}

// Values of translation.enteredFrom that are not the address of a page.
const (
	noPage = iota + 1
	severalPages
)

func pageOf(addr uint32) uint32 { return addr &^ (shared.PageSize - 1) }

// An index finds translations by their key, and by the code that they were made from. It numbers them from 1.
type index struct {
	all    []translation
	byNode []uint32            // the first of each node's list
	byPage map[uint32][]uint32 // some may have been dropped since

	// linksTo holds the exits that State.Links points at each block.
	linksTo map[Code][]uint32
}

func (x *index) clear() {
	x.all, x.byNode = x.all[:0], x.byNode[:0]
	x.byPage, x.linksTo = map[uint32][]uint32{}, map[Code][]uint32{}
}

// at returns a translation by its number. The pointer is valid until the next is added.
func (x *index) at(number uint32) *translation { return &x.all[number-1] }

// find returns the number of a key's translation, or 0.
func (x *index) find(k key) (number uint32) {
	if int(k.node) < len(x.byNode) {
		number = x.byNode[k.node]
	}
	for number != 0 && x.at(number).key != k {
		number = x.at(number).next
	}
	return number
}

// code returns the code of a key, or 0.
func (x *index) code(k key) Code {
	if number := x.find(k); number != 0 {
		return x.at(number).code
	}
	return 0
}

func (x *index) add(k key, start label.Label) (number uint32) {
	x.byNode = append(x.byNode, make([]uint32, max(int(k.node)+1-len(x.byNode), 0))...)
	x.all = append(x.all, translation{key: k, label: start, next: x.byNode[k.node], enteredFrom: noPage})
	x.byNode[k.node] = uint32(len(x.all))
	return uint32(len(x.all))
}

// drop takes a translation out of its node's list.
func (x *index) drop(number uint32) {
	link := &x.byNode[x.at(number).node]
	for *link != number {
		link = &x.at(*link).next
	}
	*link, x.at(number).code = x.at(number).next, 0
}
