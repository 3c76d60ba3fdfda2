package armv7m

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator/cpu"
)

// Load reads data as an instruction would: through the MPU, and from the core's
// own registers too. If it fails it returns the fault, which it does not raise.
func (c *Core) Load(addr uint32, size uint8, privileged bool) (value uint32, fault cpu.Fault, ok bool) {
	value, fault, ok = c.load(addr, size, privileged)
	return value, fault, ok || c.ignores(fault)
}

// Store is the counterpart of [Core.Load].
func (c *Core) Store(addr uint32, size uint8, value uint32, privileged bool) (fault cpu.Fault, ok bool) {
	fault, ok = c.store(addr, size, value, privileged)
	return fault, ok || c.ignores(fault)
}

// Permits reports whether the MPU lets the code that runs now make an aligned access.
func (c *Core) Permits(addr uint32, store bool) bool {
	return c.rights(addr, c.s.Privileged())&needed(store) != 0
}

// BusError raises the fault for an access that the bus has refused. It reports false if the instruction goes on all the same.
func (c *Core) BusError(addr uint32, store bool) bool {
	fault := cpu.Fault{Cause: cpu.PRECISERR, Addr: addr, Store: store}
	if c.ignores(fault) {
		return false
	}
	c.Raise(fault)
	return true
}

func (c *Core) load(addr uint32, size uint8, privileged bool) (value uint32, fault cpu.Fault, ok bool) {
	switch {
	case !c.permitsData(addr, size, privileged, mayRead):
		return 0, cpu.Fault{Cause: cpu.DACCVIOL, Addr: addr}, false
	case IsPrivate(addr):
		value, ok = c.ReadPrivate(addr, size, privileged)
	default:
		value, ok = c.host.Read(addr, size)
	}
	return value, cpu.Fault{Cause: cpu.PRECISERR, Addr: addr}, ok
}

func (c *Core) store(addr uint32, size uint8, value uint32, privileged bool) (fault cpu.Fault, ok bool) {
	switch {
	case !c.permitsData(addr, size, privileged, mayWrite):
		return cpu.Fault{Cause: cpu.DACCVIOL, Addr: addr, Store: true}, false
	case IsPrivate(addr):
		ok = c.WritePrivate(addr, size, value, privileged)
	default:
		ok = c.host.Write(addr, size, value)
	}
	return cpu.Fault{Cause: cpu.PRECISERR, Addr: addr, Store: true}, ok
}

// plain returns the memory of a frame, unless its words must go one by one.
func (c *Core) plain(addr uint32, words int, store, privileged bool) []byte {
	if c.mpu.ctrl&mpuENABLE != 0 {
		for offset := uint32(0); offset < addr%minRegion+4*uint32(words); offset += minRegion {
			if c.rights(addr&^(minRegion-1)+offset, privileged)&needed(store) == 0 {
				return nil
			}
		}
	}
	return c.host.Plain(addr, 4*uint32(words), store)
}

func (c *Core) loadWords(addr uint32, words []uint32, privileged bool) (fault cpu.Fault, ok bool) {
	if bytes := c.plain(addr, len(words), false, privileged); bytes != nil {
		for i := range words {
			words[i] = binary.LittleEndian.Uint32(bytes[4*i:])
		}
		return fault, true
	}
	for i := range words {
		if words[i], fault, ok = c.load(addr+4*uint32(i), 4, privileged); !ok {
			break
		}
	}
	return fault, ok
}

func (c *Core) storeWords(addr uint32, words []uint32, privileged bool) (fault cpu.Fault, ok bool) {
	if bytes := c.plain(addr, len(words), true, privileged); bytes != nil {
		for i, word := range words {
			binary.LittleEndian.PutUint32(bytes[4*i:], word)
		}
		return fault, true
	}
	for i, word := range words {
		if fault, ok = c.store(addr+4*uint32(i), 4, word, privileged); !ok {
			break
		}
	}
	return fault, ok
}
