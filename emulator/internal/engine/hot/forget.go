package hot

import "github.com/embsim/embsim/emulator/internal/shared"

// Forget drops the translations that were made from any code in the page at an address.
//
// Most ways into a block go through a table, from which it is taken out. Where a block that stays jumps
// straight to one that goes, the start of the latter is overwritten with a jump to an exit.
func (t *Translator) Forget(page uint32) {
	t.epoch++
	var stillEntered []translation
	for _, number := range t.index.byPage[page] {
		b := *t.index.at(number)
		if b.code == 0 {
			continue
		}
		t.index.drop(number)
		for _, exit := range t.index.linksTo[b.code] {
			t.s.Links[exit] = t.buffer.address(t.leave)
		}
		delete(t.index.linksTo, b.code)
		if target := &t.s.Targets[t.s.Slot(t.s.Nodes[b.node].Position)&t.slotMask]; target.Code == t.buffer.address(b.code) {
			*target = shared.Target{}
		}
		if b.enteredFrom != noPage && b.enteredFrom != page {
			stillEntered = append(stillEntered, b)
		}
	}
	delete(t.index.byPage, page)
	if len(stillEntered) == 0 {
		return
	}
	if t.nearlyFull() || len(stillEntered) > maxBatchBlocks {
		t.Flush()
	} else if t.err = t.divert(stillEntered); t.err != nil {
		t.Flush()
	}
}

// divert makes each of the blocks leave at once, by an exit that can be linked to its next translation.
func (t *Translator) divert(blocks []translation) error {
	t.builder.Begin(int32(t.buffer.used))
	l, exits := t.newLowering(), make([]int32, len(blocks))
	for i, b := range blocks {
		l.step = unstored(b.flagsIn)
		l.exit(toNode, b.node)
		exits[i] = l.Here()
		l.emitStub(&l.stubs[i])
	}
	if err := t.buffer.append(l.Code()); err != nil {
		return err
	}
	for i, b := range blocks {
		l.Begin(int32(b.code))
		l.Jump(l.LabelAt(exits[i]))
		if err := t.buffer.write(b.code, l.Code()); err != nil {
			return err
		}
	}
	return nil
}
