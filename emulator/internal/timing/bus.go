package timing

// A dataPhase is the second half of a data transfer.
type dataPhase struct {
	left   uint8 // cycles, this one included; 0 if the bus is idle
	port   Port
	store  bool
	posted bool  // the write buffer has it, and no operation waits for it
	cached bool  // the flash's data cache serves it
	fresh  bool  // this is its first cycle
	why    Stall // it has more than one cycle
}

// runBuses ends a cycle on the instruction and data buses. Both are AHB: the
// address phase of a transfer may overlap the last cycle of the data phase of
// the one before it.
func (p *pipeline) runBuses() {
	// A fetch over the System bus is registered. It reaches that bus in the first
	// of its two data cycles, and there it goes before a data transfer.
	registered := p.queue.data.system && p.queue.data.left == 2
	p.turnAround(registered)
	heldUp := registered && p.data.left > 1 && p.data.port.Bus == SystemBus
	p.runData(registered)

	// Data goes first at a flash that has to be read anew for every word of code.
	contended := p.code.Flash && p.Flash.LineBytes == wordBytes && p.Flash.Waits == 0 && p.data.fresh && p.data.port.Flash
	p.runFetch(heldUp, contended)
	p.flash.tick()
}

// turnAround stretches a store by a cycle if a read is right behind it.
func (p *pipeline) turnAround(fetching bool) {
	d, w := &p.data, &p.execute
	if !d.store || d.left != 1 || d.port.Bus == PrivateBus {
		return
	}
	if fetching && d.port.Bus == SystemBus || !d.posted && w.beats > 0 && !w.store && w.port == d.port {
		d.left, d.store, d.why = 2, false, StallBus
	}
}

func (p *pipeline) runData(fetching bool) {
	w, previous := &p.execute, p.data
	if previous.left > 1 {
		p.data.left, p.data.fresh = previous.left-1, false
		switch {
		case !previous.posted:
			p.why = previous.why
		case w.beats > 0:
			p.why = StallWriteBuffer
		}
		return
	}
	p.data = dataPhase{}
	switch {
	case w.beats == 0:
	case previous.left > 0 && !sameMemory(previous.port, w.port), fetching && w.port.Bus == SystemBus:
		p.why = StallBus
	default:
		p.beginTransfer(previous)
	}
}

// sameMemory reports whether transfers to the two ports can overlap.
func sameMemory(a, b Port) bool { return a.Bus == b.Bus && a.Block == b.Block }

// beginTransfer accepts the address of the execute stage's next transfer.
func (p *pipeline) beginTransfer(previous dataPhase) {
	w := &p.execute
	d := dataPhase{left: 1 + w.port.Waits, port: w.port, store: w.store, posted: w.posted && w.beats == 1, fresh: true}
	if w.port.Arbitrated && previous.left == 0 {
		d.left++
	}
	if w.misses&1 != 0 {
		// The accelerator takes a cycle to turn from its data cache to the flash.
		d.left += p.readLine() + oneIf(previous.cached)
	} else {
		d.cached = w.port.Flash && p.Flash.Data.Ways > 0
	}
	if d.left > 1 {
		d.why = StallMemory
	}
	if previous.posted && previous.store && !w.store {
		// The write buffer accepts the load, and passes it on a cycle later.
		d.left, d.why = d.left+1, StallWriteBuffer
	}
	if w.split && w.beats > 1 {
		p.why = StallUnaligned
	}
	if p.access == issued {
		p.access = granted
	}
	p.data, w.beats, w.misses = d, w.beats-1, w.misses>>1
	if w.beats == 0 {
		w.transfers = transfers{}
	}
}

func (p *pipeline) runFetch(heldUp, contended bool) {
	q := &p.queue
	if q.data.active && !heldUp {
		q.data.left--
		if q.data.left == 0 {
			q.halfwords += q.data.halfwords
			q.data = fetch{}
		}
	}
	switch {
	case !q.address.active:
	case q.data.active || contended:
		q.address.committed = q.data.active
	default:
		f := q.address
		q.address = fetch{}
		q.data = fetch{active: true, halfwords: f.halfwords, system: f.system, left: 1 + oneIf(f.system)}
		switch {
		case f.misses && f.halfwords > 0:
			q.data.left += p.readCode()
		case f.misses:
			q.data.left += p.readLine()
		}
	}
}
