package shared

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/embsim/embsim/internal/platform"
)

// GuestOffset is the distance from the State to the guest's bytes. It is a
// multiple of any host's page size.
const GuestOffset = (unsafe.Sizeof(State{}) + 0xFFFF) &^ 0xFFFF

// The table of nodes starts with room for most firmware, and grows by a factor up to [MaxNodes].
const (
	firstNodes = 1 << 15
	nodeGrowth = 16
)

// firstSlots is how many entries of the tables for indirect branches are in use at first.
const firstSlots = 1 << 12

// An Arena is memory that never moves, so that C and translated code may hold pointers into it.
// One mapping has the State, the guest's bytes, the tally and the page tables, and the nodes are in another.
type Arena struct {
	*State
	Guest []byte // all of the guest's memories, one after another

	mappings [][]byte `snapshot:"-"`
}

// NewArena maps a zeroed State, guestBytes of zeroed memory, and page tables for the addresses below end.
// It adds a [Tally] if counting is set.
func NewArena(guestBytes int, end uint32, counting bool) (*Arena, error) {
	a := &Arena{}
	pages, tallyBytes := int(end>>PageBits), 0
	if counting {
		tallyBytes = int(unsafe.Sizeof(Tally{}))
	}
	mapping, err := a.allocate(int(GuestOffset) + guestBytes + tallyBytes + 3*pages)
	if err != nil {
		return nil, err
	}
	a.State, a.Guest = (*State)(unsafe.Pointer(&mapping[0])), mapping[GuestOffset:][:guestBytes:guestBytes]
	a.SlotMask = firstSlots - 1
	if counting {
		a.Tally = &sliceOf[Tally](mapping[int(GuestOffset)+guestBytes:])[0]
	}
	tables := sliceOf[WindowID](mapping[len(mapping)-3*pages:])
	a.Loads, a.Stores, a.Fetches = tables[:pages:pages], tables[pages:2*pages:2*pages], tables[2*pages:]
	if err := a.GrowNodes(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// GrowNodes moves [State.Nodes] to a larger table. No engine may be running.
// The old table stays mapped, since a caller may still be looking at one of its nodes.
func (a *Arena) GrowNodes() error {
	mapping, err := a.allocate(max(firstNodes, nodeGrowth*len(a.Nodes)) * int(unsafe.Sizeof(Node{})))
	if err != nil {
		return err
	}
	nodes := sliceOf[Node](mapping)
	copy(nodes, a.Nodes)
	a.Nodes = nodes
	return nil
}

// GrowSlots uses more of the tables for indirect branches, if they have more. Entries that are
// now in the wrong place do no harm: each says which position it is for.
func (s *State) GrowSlots() { s.SlotMask = min(2*s.SlotMask+1, JumpSlots-1) }

// OffsetOf returns the distance from the State to an entry of one of its page tables or of its tally.
// Translated code reaches those by that distance.
func OffsetOf[T any](s *State, entry *T) uintptr {
	return uintptr(unsafe.Pointer(entry)) - uintptr(unsafe.Pointer(s))
}

func (a *Arena) allocate(size int) ([]byte, error) {
	mapping, err := platform.MapData(size)
	if err != nil {
		return nil, fmt.Errorf("allocate the machine's memory: %w", err)
	}
	a.mappings = append(a.mappings, mapping)
	return mapping, nil
}

func sliceOf[T any](bytes []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), uintptr(len(bytes))/unsafe.Sizeof(item))
}

// Close gives the memory back. Nothing in it may be used afterwards.
func (a *Arena) Close() (err error) {
	for _, mapping := range a.mappings {
		err = errors.Join(err, platform.Unmap(mapping))
	}
	*a = Arena{}
	return err
}
