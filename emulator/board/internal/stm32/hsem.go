package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The fields of a semaphore.
const (
	hsemPROCID = 0xFF
	hsemCOREID = 0xF << 8
	hsemLOCK   = 1 << 31

	hsemThisCore = 4 << 8 // the Cortex-M4's COREID
	hsemKey      = 0xFFFF << 16
)

// hsem is the hardware semaphores of the STM32WB and WL. The other core never takes one.
type hsem struct {
	*slot
	irq device.Interrupt
	hsemState
}

type hsemState struct {
	semaphores           [32]uint32
	ier, isr, c2ier, key uint32
}

func newHSEM(s *slot) *hsem {
	h := &hsem{slot: s, irq: s.newInterrupt("GLOBAL")}
	device.Keep(s.Block, &h.hsemState)
	count := len(h.semaphores)
	if s.part.family == &wl {
		count /= 2
	}
	each := device.Word >> (len(h.semaphores) - count)
	owner := []device.Field{device.ReadOnly("PROCID", hsemPROCID), device.ReadOnly("COREID", hsemCOREID), device.ReadOnly("LOCK", hsemLOCK)}
	s.AfterWrite = func() { h.irq.Set(h.isr&h.ier != 0) }
	s.Declare(device.Array(count, 4, func(n int) device.Register {
		return device.Register{Name: "R", Value: &h.semaphores[n], Fields: owner, OnWrite: func(_, written uint32) { h.lockOrFree(n, written) }}
	})...)
	s.Declare(device.Array(count, 4, func(n int) device.Register {
		return device.Register{
			Name: "RLR", Offset: 0x80, Fields: owner, Peek: func() uint32 { return h.semaphores[n] },
			Steady: func() bool { return h.semaphores[n] != 0 },
			OnRead: func() uint32 {
				h.lockOrFree(n, hsemLOCK|hsemThisCore)
				return h.semaphores[n]
			},
		}
	})...)
	s.Declare([]device.Register{
		{Name: "C1IER", Offset: 0x100, Value: &h.ier, Fields: plain("ISE", each)},
		{Name: "C1ICR", Offset: 0x104, Fields: []device.Field{device.WriteOnly("ISC", each)}, OnWrite: func(_, written uint32) { h.isr &^= written }},
		{Name: "C1ISR", Offset: 0x108, Value: &h.isr, Fields: []device.Field{device.ReadOnly("ISF", each)}},
		{Name: "C1MISR", Offset: 0x10C, Fields: []device.Field{device.ReadOnly("MISF", each)}, Peek: func() uint32 { return h.isr & h.ier }},
		{Name: "C2IER", Offset: 0x110, Value: &h.c2ier, Fields: plain("ISE", each)},
		{Name: "C2ICR", Offset: 0x114},
		{Name: "CR", Offset: 0x140, Fields: []device.Field{device.WriteOnly("COREID", hsemCOREID), device.WriteOnly("KEY", hsemKey)}, OnWrite: h.freeAll},
		{Name: "KEYR", Offset: 0x144, Value: &h.key, Fields: plain("KEY", hsemKey)},
	}...)
	return h
}

// Reset implements [emulator.Device].
func (h *hsem) Reset(cause emulator.ResetCause) {
	h.Block.Reset(cause)
	h.irq.Set(false)
}

// lockOrFree takes a write to a semaphore, which counts only if it has this core's ID.
func (h *hsem) lockOrFree(n int, written uint32) {
	switch asked := written & (hsemCOREID | hsemPROCID); {
	case written&hsemCOREID != hsemThisCore:
	case written&hsemLOCK != 0 && h.semaphores[n] == 0:
		h.semaphores[n] = hsemLOCK | asked
	case written&hsemLOCK == 0 && h.semaphores[n] == hsemLOCK|asked:
		h.semaphores[n], h.isr = 0, h.isr|1<<n
	}
}

func (h *hsem) freeAll(_, written uint32) {
	if written&(hsemKey|hsemCOREID) == h.key|hsemThisCore {
		for n, held := range h.semaphores {
			h.lockOrFree(n, held&^hsemLOCK)
		}
	}
}
