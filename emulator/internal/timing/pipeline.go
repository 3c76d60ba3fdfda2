package timing

import "github.com/embsim/embsim/emulator/internal/thumb"

// stages is the pipeline in the middle of a cycle: operations have moved into
// their stages, but nothing has been decoded or put on a bus yet.
type stages struct {
	queue   queue
	flash   flashState
	data    dataPhase
	execute work
	fpu     fpu
	jump    jump

	started bool // the operation in the execute stage entered it in this cycle
	freshLR bool // the last operation wrote LR, so the decode stage cannot read it
}

// A jump says where an early branch is. One that is being decoded waits there
// for the next step, which knows its target. It keeps its word of the queue
// until it has been executed.
type jump uint8

const (
	noJump jump = iota
	jumpDecoding
	jumpExecuting
)

// decoding says how far the decode stage has come with an operation.
type decoding uint8

const (
	unseen decoding = iota
	awaitingAddress
	decoded
)

// progress says how far an operation's first data access has come.
type progress uint8

const (
	notIssued progress = iota
	issued
	granted
	made
)

// A pipeline is a simulation in progress.
type pipeline struct {
	Model
	stages

	addr   uint32 // of the first halfword in the queue
	code   Port
	caches Caches
	ahead  bool // it is looking ahead, and must leave no trace in the caches

	next     *operation // the one to decode, if it is known
	decoding decoding

	tally      tally
	paid       int16 // cycles that an earlier step has charged
	why        Stall // what holds the pipeline up in this cycle
	stalls     Stalls
	overlapped bool
	access     progress
	accessAt   tally
}

// admit runs the pipeline until op has entered the execute stage, or is about
// to branch from the decode stage.
func (p *pipeline) admit(op *operation) {
	if op.viaLR && p.freshLR {
		op.branch = [...]branch{early: late, untaken: sequential}[op.branch]
	}
	for p.next = op; p.next != nil; p.cycle() {
		if op.branch == early && p.decodable() {
			p.redirect(op.target)
			// Nothing behind the branch can meet the hazards. Without them, the
			// ways to reach it lead to fewer states.
			p.next = nil
			p.jump = jumpDecoding
			p.freshLR = op.writesLR
			p.execute.hazards = hazards{}
			return
		}
	}
}

// lookAhead runs on until the last operation has ended or, if it is a branch,
// until the fastest of targets would begin.
func (p *pipeline) lookAhead() {
	p.ahead = true
	if p.jump == jumpDecoding || p.execute.jumps {
		p.addr = 0
		p.code = Port{}
		p.next = &operation{halfwords: 1}
	}
	for p.cycle(); p.next != nil || p.busy(); {
		p.cycle()
	}
}

// busy reports whether the execute stage is occupied.
func (p *pipeline) busy() bool { return p.execute.cycles > 0 || p.transferring() }

func (p *pipeline) transferring() bool {
	return p.execute.beats > 0 || p.data.left > 0 && !p.data.posted
}

// cycle ends one cycle and begins the next.
func (p *pipeline) cycle() {
	idle, seen, stalled := !p.busy(), p.queue.halfwords, p.decoding == awaitingAddress
	if fetched := p.decode(); !fetched {
		p.request(stalled)
	}
	if !p.transferring() {
		p.execute.cycles = countDown(p.execute.cycles)
	}
	p.runBuses()
	p.count(idle)

	p.fpu.tick()
	p.started, p.queue.foldable = false, false
	p.execute.jumps = p.execute.jumps && p.busy()
	p.issue(seen)
}

// count books the cycle as the DWT does, and notes the reason if it was a stall.
func (p *pipeline) count(idle bool) {
	switch {
	case p.started:
	case p.execute.usesLSU:
		p.tally.lsu++
	default:
		p.tally.cpi++
	}
	switch {
	case !idle || p.why != noStall:
	case p.ahead:
		p.why = StallRefill
	default:
		p.why = StallFetch
	}
	p.tally.cycles++
	if p.tally.cycles > p.paid && p.why != noStall {
		p.stalls[p.why]++
	}
	p.why = noStall
	if p.access == granted {
		p.access, p.accessAt = made, p.tally
	}
}

// decodable reports whether the next operation is whole in the queue, and the
// decode stage able to work on it.
func (p *pipeline) decodable() bool {
	op := p.next
	switch {
	case op == nil || p.decoding == decoded || p.queue.halfwords < op.halfwords:
		return false
	case p.jump != noJump || p.execute.jumps:
		return false
	default:
		return !op.readsFlags || !p.execute.slowFlags || !p.busy()
	}
}

// decode works on the next operation, and reports whether that took this cycle's fetch.
func (p *pipeline) decode() (fetched bool) {
	if !p.decodable() {
		return false
	}
	op, again := p.next, p.decoding == awaitingAddress
	switch {
	case again && !p.busy():
		p.why = StallAddress
	case op.readsFlags && p.execute.slowFlags:
		p.why = StallFlags
	}
	// A skipped access waits only while its condition is still in doubt.
	ignored := op.skipped && (again || !p.execute.setsFlags)
	p.decoding = decoded
	if !ignored && op.address&p.unwritten() != 0 {
		p.decoding = awaitingAddress
	}
	if op.branch == untaken {
		p.speculate(op.target)
	}
	return op.branch == untaken
}

// unwritten returns the registers whose values do not reach the decode stage in this cycle.
func (p *pipeline) unwritten() thumb.RegSet {
	w := &p.execute
	switch {
	case !p.busy():
		return 0
	case p.started:
		return w.computed | w.forwarded | w.base
	case w.beats > 0:
		return w.computed | w.forwarded
	default:
		return w.computed
	}
}

// issue moves a decoded operation into the execute stage, if it can go there.
// The decode stage has just seen so many halfwords.
func (p *pipeline) issue(seen uint8) {
	switch {
	case p.jump == jumpExecuting:
		p.jump = noJump
	case p.jump == jumpDecoding && !p.busy():
		p.jump = jumpExecuting
		p.started = true
		p.execute = work{cycles: 1}
	}
	op := p.next
	if p.decoding != decoded || p.busy() && !p.sheltered(op) || p.blocked(op) {
		return
	}

	w := op.work
	p.overlapped = p.busy()
	if op.nop || op.skipped {
		// Behind a single transfer, it stands in for another one.
		w.mayStall = p.execute.shelters != 0
		w.cycles = oneIf(!p.overlapped || p.execute.cycles > 0)
	}
	p.execute, p.started, p.freshLR = w, true, op.writesLR
	p.next = nil
	p.decoding = unseen
	p.access = max(p.access, issued)
	p.fpu.start(op.float)
	p.take(op.halfwords)
	p.queue.foldable = op.hostsIT && seen > op.halfwords
	if op.branch == late {
		p.redirect(op.target)
		p.execute.jumps, p.execute.hazards = true, hazards{}
	}
}

// sheltered reports whether op can start in the data phase of a load or store.
func (p *pipeline) sheltered(op *operation) bool {
	shelters := p.execute.shelters
	switch {
	case p.execute.beats > 0 || !p.data.fresh:
		return false
	case op.nop:
		return shelters&shelterNOP != 0
	case op.skipped:
		return shelters&shelterSkipped != 0
	default:
		return op.single && shelters&shelterSingle != 0
	}
}

// blocked reports whether op has to wait for a unit that works on its own.
func (p *pipeline) blocked(op *operation) bool {
	switch {
	case op.barrier && p.data.left > 0:
		p.why = StallWriteBuffer
	case p.fpu.blocks(op.float):
		p.why = StallFPU
	default:
		return false
	}
	return true
}

// fold takes an IT out of the queue, as part of the operation before it.
func (s *stages) fold() {
	s.queue.halfwords--
	s.queue.foldable, s.execute.setsFlags = false, true
}

func countDown(n uint8) uint8 { return max(n, 1) - 1 }
