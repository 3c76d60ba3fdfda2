package stm32

import (
	"strconv"
	"strings"

	"github.com/embsim/embsim/emulator/device"
)

// This file has helpers for the tables of registers.

// element returns field n of a register whose fields each have the given width.
func element(register uint32, n, width int) uint32 { return register >> (n * width) & (1<<width - 1) }

// plain returns the fields of a register that has only one, which holds what is written to it.
func plain(name string, bits uint32) []device.Field { return []device.Field{device.Plain(name, bits)} }

// lockedIf is for a register's Locked: all of its bits are locked or none is.
func lockedIf(locked bool) uint32 { return device.Bits(locked, device.Word) }

// afterSettling returns the Peek of a register that changes with time. Settling is no side
// effect, since it only catches up with what has already happened.
func afterSettling(settle func(), register *uint32) func() uint32 {
	return func() uint32 {
		settle()
		return *register
	}
}

// wordOf returns the offset of the register that a byte lies in.
func wordOf(offset uint32) uint32 { return offset &^ 3 }

func numbered(name string, n int) string { return name + strconv.Itoa(n) }

// instanceNumber returns the number that a name such as USART2 ends in. An LPUART counts as coming after all others.
func instanceNumber(name string) int {
	const lowPowerOffset = 100
	n, _ := strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
	return n + int(device.Bits(strings.HasPrefix(name, "LPUART"), lowPowerOffset))
}
