package embassy

import (
	"strings"

	"github.com/embsim/embsim/firmware"
)

// A Slot is the layout of one TaskStorage<F>: a header and then the future.
type Slot struct {
	Size         uint64
	Align        uint64
	FutureOffset uint64
	Future       *firmware.Type // see [Describe]
}

// readSlot returns nil if DWARF does not give the future.
func readSlot(storage *firmware.Type) (*Slot, error) {
	cell, ok := storage.Member("future")
	future, err := storage.Param("F")
	if !ok || future == nil {
		return nil, err
	}
	return &Slot{Size: storage.Size, Align: storage.Align, FutureOffset: cell.Offset, Future: future}, nil
}

// SlotPolledBy returns the layout of the storage that a header's poll function
// is for, wherever that lies. It returns nil if DWARF does not tell, as for the
// function of a task that has ended.
func (p *Program) SlotPolledBy(pollFn uint64) (*Slot, error) {
	poll, err := p.img.FuncAt(pollFn)
	if poll == nil || err != nil {
		return nil, err
	}
	generics, isPoll := strings.CutPrefix(poll.Name, "poll<")
	future, err := poll.Param("F")
	if !isPoll || future == nil || !strings.HasPrefix(poll.Scope, crate+"::raw::") {
		return nil, err
	}
	for storage, err := range p.img.Types(crate + "::raw::TaskStorage") {
		if err != nil {
			return nil, err
		}
		if storage.Name != "TaskStorage<"+generics {
			continue
		}
		// Two versions of a crate give their futures the same names.
		if slot, err := readSlot(storage); err != nil || slot != nil && slot.Future.Size == future.Size {
			return slot, err
		}
	}
	return nil, nil
}
