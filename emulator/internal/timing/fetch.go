package timing

// queueHalfwords is the size of the prefetch queue, the decode stage's word included.
const queueHalfwords = 6

// A queue is the prefetch queue, with the two fetches that can be on their way to it.
type queue struct {
	halfwords uint8 // from the next instruction on
	foldable  bool  // the first of them was decoded beside an operation that can host an IT

	address, data fetch // in those phases of the bus
}

// A fetch is the read of one word of code.
type fetch struct {
	active    bool
	halfwords uint8 // what it adds to the queue; 0 once it is of no use
	system    bool  // it goes over the System bus
	misses    bool  // it has to read flash itself
	committed bool  // its address is on the bus, and AHB does not let it go
	left      uint8 // cycles of its data phase, this one included
}

// take removes an operation from the queue.
func (p *pipeline) take(halfwords uint8) {
	p.queue.halfwords -= halfwords
	p.addr += 2 * uint32(halfwords)
}

// request asks for the next word of code, if there will be room for it. The
// decode stage may have been stalled in the last cycle.
func (p *pipeline) request(stalled bool) {
	q, w := &p.queue, &p.execute
	if q.address.halfwords == 0 {
		q.withdraw()
	}
	if q.address.active || w.jumps && (p.transferring() || w.cycles > 1) {
		return
	}
	room := uint8(queueHalfwords)
	if !stalled {
		room += p.leaving()
	}
	if p.reserved()+2 <= room {
		addr := p.fetchAddress()
		q.address = p.newFetch(p.code.Flash && p.missesNext(addr))
		q.address.halfwords = halfwordsFrom(addr)
	}
}

// reserved returns the halfwords of the queue that are taken or promised.
func (p *pipeline) reserved() uint8 {
	q := &p.queue
	taken := q.halfwords
	switch {
	case p.jump != noJump:
		taken += 2
	case taken == 1:
		taken = 2 // the decode stage's word is not shared
	}
	return taken + 2*oneIf(q.address.halfwords > 0) + 2*oneIf(q.data.halfwords > 0)
}

// leaving returns the room that the fetch unit expects this cycle to make. Its
// caution behind a slow operation is what starves wide instructions that
// straddle words, since each of them needs two fetches to have arrived.
func (p *pipeline) leaving() uint8 {
	switch {
	case p.busy() && p.execute.mayStall, p.jump != noJump:
		return 0
	case p.decoding == unseen:
		return oneIf(p.queue.halfwords == 1)
	case p.queue.halfwords == 1:
		return 2
	default:
		return p.next.halfwords
	}
}

// speculate fetches the target of a branch that turns out not to be taken.
func (p *pipeline) speculate(target uint32) {
	q := &p.queue
	q.withdraw()
	if !q.address.active {
		q.address = p.newFetch(p.code.Flash && target != 0 && p.missesAside(target))
	}
}

// redirect drops all that has been fetched or asked for, unless the fetch that
// waits for the bus happens to be that of the target.
func (p *pipeline) redirect(target uint32) {
	q, next := &p.queue, p.fetchAddress()
	waiting := q.address.halfwords > 0
	q.halfwords, q.foldable, q.data.halfwords = 0, false, 0
	if waiting && next&^3 == target&^3 {
		q.address.halfwords = halfwordsFrom(target)
		return
	}
	q.withdraw()
	last := next - 2*uint32(oneIf(!waiting))
	p.flash.jump(target != 0 && p.Flash.line(last) == p.Flash.line(target))
}

// withdraw gives up the fetch that waits for the bus.
func (q *queue) withdraw() {
	q.address.halfwords = 0
	if !q.address.committed {
		q.address = fetch{}
	}
}

func (p *pipeline) newFetch(misses bool) fetch {
	return fetch{active: true, system: p.code.Bus == SystemBus, misses: misses}
}

// fetchAddress returns the address after all that is in the queue or in the data phase.
func (p *pipeline) fetchAddress() uint32 {
	return p.addr + 2*uint32(p.queue.halfwords+p.queue.data.halfwords)
}

// halfwordsFrom returns how much of its word lies at or after addr.
func halfwordsFrom(addr uint32) uint8 { return 2 - uint8(addr>>1&1) }
